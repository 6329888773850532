"""Compiling and launching a kernel."""

import ctypes
import struct
import threading
from typing import Any

from cuda import core
from cuda.bindings import driver

from ..base import Launch
from .errors import checked


def compile_cubin(source: str, capability: int) -> Any:
    """Needs no GPU."""
    options = core.ProgramOptions(arch=f"sm_{capability}")
    return core.Program(source, "c++", options).compile("cubin")


class CudaKernel:
    """Launches through the driver itself, which takes half the time that cuda-core does."""

    def __init__(self, handle: Any, max_group_size: int) -> None:
        self.max_group_size = max_group_size
        self._handle = handle  # It keeps the code loaded.
        self._function = driver.CUfunction(int(handle.handle))
        self._lock = threading.Lock()  # The arguments are shared state.
        self._packer: struct.Struct | None = None

    def enqueue(self, launch: Launch, stream: Any, addresses: list[int]) -> None:
        _, groups, group_size, scalars, _ = launch
        with self._lock:
            packer = self._packer or self._lay_out(len(addresses), len(scalars))
            packer.pack_into(self._arguments, 0, *addresses, scalars)
            grid = groups, 1, 1, group_size, 1, 1
            checked(driver.cuLaunchKernel(self._function, *grid, 0, stream, self._table, 0))

    def _lay_out(self, arrays: int, scalar_bytes: int) -> struct.Struct:
        packer = struct.Struct("Q8x" * arrays + f"{scalar_bytes}s")  # The offsets are all 0.
        self._arguments = ctypes.create_string_buffer(packer.size)
        starts = [ctypes.addressof(self._arguments) + 8 * i for i in range(2 * arrays + 1)]
        self._pointers = (ctypes.c_void_p * len(starts))(*starts)
        self._table = ctypes.addressof(self._pointers)
        self._packer = packer
        return packer
