"""Compiling and launching a kernel."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyopencl as cl

from ..base import Launch
from .description import needs_flush
from .errors import cache_writes, driver_calls

if TYPE_CHECKING:
    from .adapter import OpenCLAdapter


class OpenCLKernel:
    def __init__(
        self, context: cl.Context, adapter: OpenCLAdapter, source: str, name: str, *options: str
    ) -> None:
        with driver_calls(adapter), cache_writes(), _quiet_compiler():
            program = cl.Program(context, source).build(["-w", *options], devices=[adapter.device])
            self.handle = cl.Kernel(program, name)
            query = cl.kernel_work_group_info.WORK_GROUP_SIZE
            limit: Any = self.handle.get_work_group_info(query, adapter.device)
        # NVIDIA reports 256 for every kernel, yet fits each to its required group size.
        self.max_group_size: int = adapter.target.max_group_size if adapter.target.ptx else limit
        self._lock = adapter.turn or threading.Lock()  # The arguments are shared state.
        self._needs_flush = needs_flush(adapter.target)
        self._typed = False

    def enqueue(
        self, launch: Launch, queue: cl.CommandQueue, arrays: list[Any], wait_for: Any
    ) -> cl.Event:
        """`arrays` has each one's buffer and then its offset."""
        _, groups, group_size, scalars, _ = launch
        with self._lock:
            if not self._typed:
                self._set_types(len(arrays) // 2, len(scalars))
            self.handle.set_args(*arrays, scalars)
            event = cl.enqueue_nd_range_kernel(
                queue, self.handle, (groups * group_size,), (group_size,), None, wait_for
            )
            if self._needs_flush:
                queue.flush()
        return event

    def _set_types(self, arrays: int, scalar_bytes: int) -> None:
        """Untyped scalars are many times slower to pass."""
        struct = np.dtype((np.void, scalar_bytes))
        with cache_writes():
            self.handle.set_scalar_arg_dtypes([None, np.int64] * arrays + [struct])
        self._typed = True


@contextmanager
def _quiet_compiler() -> Iterator[None]:
    """`catch_warnings` would undo what other threads do to the filters meanwhile."""
    filters: Any = warnings.filters
    ignore = "ignore", None, cl.CompilerWarning, None, 0
    filters.insert(0, ignore)
    try:
        yield
    finally:
        with suppress(ValueError):
            filters.remove(ignore)
