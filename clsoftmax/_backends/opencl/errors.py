"""Turns the driver's errors into the library's."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import pyopencl as cl

from ..._core.errors import DeviceError, OutOfMemoryError
from ..forks import claim_drivers

if TYPE_CHECKING:
    from .adapter import OpenCLAdapter

_OUT_OF_MEMORY = (
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    cl.status_code.OUT_OF_RESOURCES,
    cl.status_code.OUT_OF_HOST_MEMORY,
)


@contextmanager
def driver_calls(adapter: OpenCLAdapter) -> Iterator[None]:
    claim_drivers()
    try:
        with adapter.turn or nullcontext():
            yield
    except cl.Error as error:
        raise failure(adapter, error) from error


@contextmanager
def cache_writes() -> Iterator[None]:
    """PyOpenCL keeps its code for passing a kernel's arguments on disk."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise DeviceError(
            f"PyOpenCL cannot write its cache ({error}); "
            "set XDG_CACHE_HOME to a writable folder, or PYOPENCL_NO_CACHE=1"
        ) from error


def failure(adapter: OpenCLAdapter, error: cl.Error) -> DeviceError:
    if error.code not in _OUT_OF_MEMORY:
        return DeviceError(f"OpenCL failed on {adapter.name}: {error}")
    if adapter.pool:  # So that the next call has a better chance.
        adapter.pool.free_held()
    return OutOfMemoryError(f"{adapter.name} is out of memory: {error}")
