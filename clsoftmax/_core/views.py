"""An array's memory, on the host or on a device, whoever owns it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .dtypes import BFLOAT16, UINT8, DType

Bytes = NDArray[np.uint8]
Shape = tuple[int, ...]
Strides = tuple[int, ...]
Axes = tuple[int, ...]

WIDEST_ACCESS = 16  # In bytes. No kernel depends on an alignment beyond it.
_WRITEABLE = 0x400  # NumPy's NPY_ARRAY_WRITEABLE.


@dataclass(slots=True)
class HostView:
    """`data` has the type `dtype.storage`, in either byte order."""

    data: NDArray[Any]
    dtype: DType
    from_python: bool = False  # Python's floats have no precision that the caller chose.
    queue = None

    @property
    def shape(self) -> Shape:
        return self.data.shape

    @property
    def strides(self) -> Strides:
        """In bytes."""
        return self.data.strides

    @property
    def writable(self) -> bool:
        # `flags.writeable` would warn of an input that came from `np.broadcast_arrays`.
        return bool(self.data.flags.num & _WRITEABLE)

    def reshaped(self, shape: Shape) -> HostView:
        """With axes added or split, which copies nothing. A smaller shape leaves out repeats."""
        data = self.data
        if data.shape == shape:
            return self
        if data.size != prod(shape):
            data = data[tuple([slice(None if stride else 1) for stride in data.strides])]
        return HostView(data.reshape(shape), self.dtype)

    def sliced(self, axis: int, start: int, stop: int) -> HostView:
        return HostView(self.data[(slice(None),) * axis + (slice(start, stop),)], self.dtype)

    def values(self) -> NDArray[Any]:
        """The numbers, in a type that NumPy can compute with."""
        if self.dtype is not BFLOAT16:
            return self.data
        words = self.data.astype(np.uint32)
        words <<= 16
        return words.view(np.float32)

    def assign(self, values: NDArray[Any]) -> None:
        if self.dtype is BFLOAT16:
            # To nearest, ties to even. The carry could turn a NaN into a number.
            words = np.asarray(values, np.float32).view(np.uint32)
            rounded = (words + 0x7FFF + ((words >> 16) & 1)) >> 16
            values = np.where(np.isnan(values), 0x7FC0, rounded)
        self.data[...] = values

    def as_bytes(self) -> Bytes | None:
        """The array's memory, if a kernel can use it as it lies: with no gaps, and native."""
        data = self.data
        if not (data.flags.aligned and data.dtype.isnative):
            return None
        if not data.flags.c_contiguous:
            data = data.transpose(np.argsort(data.strides)[::-1])
        return data.reshape(-1).view(np.uint8) if data.flags.c_contiguous else None

    def copied(self, order: Any = "K") -> HostView:
        """A copy that has `as_bytes`."""
        return HostView(np.array(self.data, self.dtype.storage, order=order), self.dtype)


@dataclass(slots=True)
class Memory:
    """An allocation on a device. Holding it keeps it alive."""

    handle: Any
    address: int  # Its real address where that is known. Otherwise 0: it is then well aligned.
    space: Hashable = None  # Addresses can be compared only within one space.


@dataclass(slots=True)
class DeviceView:
    """An array in device memory, and the backend's queue that orders work on it."""

    queue: Any
    memory: Memory
    offset: int  # In bytes.
    shape: Shape
    strides: Strides  # In elements.
    dtype: DType
    writable: bool = True
    tracker: Any = None  # What the backend must consult or hold while work is in flight.
    from_python = False

    @staticmethod
    def like(view: HostView, queue: Any, memory: Memory, offset: int = 0) -> DeviceView:
        """A view of `memory` that is laid out as a host array is."""
        strides = tuple([stride // view.dtype.itemsize for stride in view.strides])
        return DeviceView(queue, memory, offset, view.shape, strides, view.dtype)

    @staticmethod
    def flat(queue: Any, memory: Memory, size: int, tracker: Any = None) -> DeviceView:
        return DeviceView(queue, memory, 0, (size,), (1,), UINT8, True, tracker)

    @property
    def address(self) -> int:
        return self.memory.address + self.offset

    @property
    def byte_strides(self) -> Strides:
        return tuple([stride * self.dtype.itemsize for stride in self.strides])


View = HostView | DeviceView


@lru_cache(maxsize=1024)
def reach_of(shape: Shape, strides: Strides, itemsize: int) -> tuple[int, int]:
    """Where an array's memory starts and ends, from its first element, in the strides' unit."""
    start, end = 0, itemsize
    for axis, extent in enumerate(shape):
        span = (int(extent) - 1) * int(strides[axis])
        start, end = (start + span, end) if span < 0 else (start, end + span)
    return start, end


def contiguous_strides(shape: Shape, step: int = 1) -> Strides:
    strides: Strides = ()
    for extent in shape[::-1]:
        strides, step = (step, *strides), step * (extent or 1)
    return strides


def broadcast_strides(shape: Shape, strides: Strides) -> Strides:
    """With 0 along each axis of extent 1, so that the array repeats along it."""
    return tuple([0 if n == 1 else stride for n, stride in zip(shape, strides, strict=True)])


def in_fortran_order(shape: Shape, strides: Strides) -> bool:
    """And not in C's as well."""
    steps = [abs(stride) for stride in broadcast_strides(shape, strides) if stride]
    return len(steps) > 1 and steps == sorted(steps)
