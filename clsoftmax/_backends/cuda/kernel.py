"""A loaded kernel, and the memory in which the driver finds its arguments."""

import ctypes
import struct
import threading
from functools import partial
from typing import Any

from cuda import core
from cuda.bindings import driver

from .errors import checked


class CudaKernel:
    """It is bound to the context that is current when it is made."""

    def __init__(self, cubin: bytes, name: str, source: str, max_group_size: int) -> None:
        self.source, self.max_group_size = source, max_group_size
        self._loaded = core.ObjectCode.from_cubin(cubin).get_kernel(name)
        self.function = checked(driver.cuKernelGetFunction(int(self._loaded.handle)))
        self.lock = threading.Lock()  # The arguments are shared state.
        self.pack: Any = None

    def lay_out(self, places: list[int], sizes: bytes, scalars: bytes) -> Any:
        """Makes `pack`, which takes such arguments. The arrays' offsets are all 0."""
        arrays = len(places)
        packer = struct.Struct(f"{arrays}Q{8 * arrays}x{len(sizes)}s{len(scalars)}s")
        arguments = ctypes.create_string_buffer(packer.size)
        starts = [ctypes.addressof(arguments) + 8 * i for i in range(arrays + 1)]
        self._pointers = (ctypes.c_void_p * len(starts))(*starts)
        self.table = ctypes.addressof(self._pointers)
        self.pack = partial(packer.pack_into, arguments, 0)
        return self.pack
