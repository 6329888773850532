"""Turns the driver's errors into the library's."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyopencl as cl

from ..._errors import DeviceError
from ..base import (
    Adapter,
    claim_drivers,
)


@contextmanager
def driver_calls(adapter: Adapter) -> Iterator[None]:
    claim_drivers()
    try:
        yield
    except cl.Error as error:
        raise failure(adapter, error) from error


def failure(adapter: Adapter, error: Exception) -> DeviceError:
    return DeviceError(f"OpenCL failed on {adapter.name}: {error}")
