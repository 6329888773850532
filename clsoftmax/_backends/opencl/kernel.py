"""Compiling and launching a kernel."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyopencl as cl

from ..._core.errors import BuildError, GroupSizeError
from ..base import Launch
from .description import build_options
from .errors import cache_writes, driver_calls
from .quirks import GROUP_TOO_LARGE, fits_any_group, needs_flush, repaired

if TYPE_CHECKING:
    from .adapter import OpenCLAdapter


class OpenCLKernel:
    def __init__(
        self, context: cl.Context, adapter: OpenCLAdapter, source: str, name: str, *options: str
    ) -> None:
        with driver_calls(adapter), cache_writes(), _quiet_compiler():
            self.handle = _compiled(context, adapter, source, name, *options)
            query = cl.kernel_work_group_info.WORK_GROUP_SIZE
            limit: Any = self.handle.get_work_group_info(query, adapter.device)
        self._fits_any_group = fits_any_group(adapter.target)
        self.max_group_size: int = adapter.target.max_group_size if self._fits_any_group else limit
        self.source = source
        self._lock = adapter.turn or threading.Lock()  # The arguments are shared state.
        self._needs_flush = needs_flush(adapter.target)
        self._set_args: Callable[..., None] | None = None

    def enqueue(
        self, launch: Launch, queue: cl.CommandQueue, arguments: list[Any], wait_for: Any
    ) -> cl.Event:
        """`arguments` has each array's buffer, and last the bytes of the struct."""
        _, groups, group_size, _, _ = launch
        with self._lock:
            if not self._set_args:
                self._set_args = self._typed_setter(len(arguments) - 1, len(arguments[-1]))
            self._set_args(*arguments)
            try:
                event = cl.enqueue_nd_range_kernel(
                    queue,
                    self.handle,
                    (groups * group_size,),
                    (group_size,),
                    None,
                    wait_for or None,
                )
            except cl.Error as error:
                if error.code in GROUP_TOO_LARGE and group_size > 1 and not self._fits_any_group:
                    raise GroupSizeError(str(error)) from error
                raise
            if self._needs_flush:
                queue.flush()
        return event

    def _typed_setter(self, arrays: int, scalar_bytes: int) -> Callable[..., None]:
        """Untyped scalars are many times slower to pass."""
        struct = np.dtype((np.void, scalar_bytes))
        with cache_writes():
            self.handle.set_scalar_arg_dtypes([None] * arrays + [struct])
        setter: Callable[..., None] = self.handle.set_args  # PyOpenCL 2024.1 leaves it unbound.
        return setter if hasattr(setter, "__self__") else partial(setter, self.handle)


def _compiled(
    context: cl.Context, adapter: OpenCLAdapter, source: str, name: str, *options: str
) -> cl.Kernel:
    program, device = cl.Program(context, repaired(source, adapter.device)), adapter.device
    try:
        built = program.build([*build_options(device, source), *options], devices=[device])
        return cl.Kernel(built, name)
    except cl.Error as error:
        if error.code in (cl.status_code.BUILD_PROGRAM_FAILURE, *GROUP_TOO_LARGE):
            raise BuildError(f"OpenCL failed on {adapter.name}: {error}") from error
        raise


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
