"""The seam between the library and a compiling backend, which knows nothing of softmax."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .._dtypes import UINT8, DType

Bytes = NDArray[np.uint8]

WIDEST_ACCESS = 16  # In bytes. No kernel depends on an alignment beyond it.


@dataclass(frozen=True)
class Limits:
    """What a device reports. Sizes are in bytes."""

    memory: int
    max_buffer: int
    local_memory: int
    max_group_size: int
    compute_units: int
    float64: bool


class Target(NamedTuple):
    """What planning and rendering need to know of a device."""

    dialect: str
    cpu: bool
    max_group_size: int
    local_memory: int
    compute_units: int
    float64: bool
    wave: int = 1  # How many work-items reach each other by shuffle.
    ptx: int = 0  # The compute capability, as in 90, where inline PTX works.
    group_registers: int = 0  # How many 32-bit registers a group may use, where that is known.
    flushes: bool = False  # Arithmetic takes subnormal numbers for 0.
    fma: bool = True  # Without the instruction, `fma` is emulated by dozens.
    local_on_chip: bool = True  # Or else a GPU's local memory is only more global memory.
    unified_memory: bool = False  # A GPU that works in the host's memory.

    def with_max_group_size(self, size: int) -> Target:
        if size >= self.wave:
            return self._replace(max_group_size=size)
        return self._replace(max_group_size=size, wave=1)


@dataclass(slots=True)
class Memory:
    """An allocation. Holding it keeps it alive."""

    handle: Any
    address: int  # Its real address where that is known. Otherwise 0: it is then well aligned.
    space: Hashable = None  # Addresses can be compared only within one space.


@dataclass(slots=True)
class DeviceView:
    """An array in device memory, and the queue that orders work on it."""

    queue: Queue
    memory: Memory
    offset: int  # In bytes.
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In elements.
    dtype: DType
    writable: bool = True
    tracker: Any = None  # What the backend must consult or hold while work is in flight.

    @staticmethod
    def like(
        data: NDArray[Any], dtype: DType, queue: Queue, memory: Memory, offset: int = 0
    ) -> DeviceView:
        """A view of `memory` that is laid out as a host array without gaps is."""
        strides = tuple([stride // dtype.itemsize for stride in data.strides])
        return DeviceView(queue, memory, offset, data.shape, strides, dtype)

    @staticmethod
    def flat(queue: Queue, memory: Memory, size: int, tracker: Any = None) -> DeviceView:
        return DeviceView(queue, memory, 0, (size,), (1,), UINT8, True, tracker)

    @property
    def address(self) -> int:
        return self.memory.address + self.offset

    @property
    def byte_strides(self) -> tuple[int, ...]:
        return tuple([stride * self.dtype.itemsize for stride in self.strides])

    @property
    def in_fortran_order(self) -> bool:
        """And not in C's as well."""
        steps = [abs(s) for s, n in zip(self.strides, self.shape, strict=True) if n > 1 and s]
        return len(steps) > 1 and steps == sorted(steps)

    def is_at(self, other: DeviceView) -> bool:
        return (self.memory.space, self.address) == (other.memory.space, other.address)

    def split(self, axis: int, pieces: int) -> DeviceView:
        """With `axis` as two: the pieces, and what is in each."""
        each = self.shape[axis] // pieces
        shape = (*self.shape[:axis], pieces, each, *self.shape[axis + 1 :])
        strides = (*self.strides[:axis], each * self.strides[axis], *self.strides[axis:])
        return replace(self, shape=shape, strides=strides)

    def sliced(self, axis: int, start: int, stop: int) -> DeviceView:
        offset = self.offset + start * self.strides[axis] * self.dtype.itemsize
        shape = (*self.shape[:axis], stop - start, *self.shape[axis + 1 :])
        return replace(self, offset=offset, shape=shape)

    def expanded(self, axes: tuple[int, ...]) -> DeviceView:
        shape, strides = [*self.shape], [*self.strides]
        for axis in sorted(axes):
            shape.insert(axis, 1)
            strides.insert(axis, 0)
        return replace(self, shape=tuple(shape), strides=tuple(strides))


class Kernel(Protocol):
    max_group_size: int


class Launch(NamedTuple):
    kernel: Any
    groups: int
    group_size: int
    scalars: bytes
    first_written: int  # The arrays before this one are only read.


class Context(ABC):
    """A device's memory space, and what the layers above keep for as long as it lasts."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.target = adapter.target
        self.kernels: dict[Hashable, Kernel] = {}
        self.build_lock = threading.Lock()
        self.replays: dict[Hashable, Any] = {}
        self.idle_stages: list[Any] = []

    @abstractmethod
    def build(self, source: str, name: str) -> Kernel: ...

    @abstractmethod
    def new_queue(self) -> Queue: ...


class Queue(ABC):
    """A command queue or stream. Only `upload`, `write`, `download` and `drain` wait for it."""

    context: Context
    scratch_lock: threading.Lock

    @abstractmethod
    def allocate(self, size: int) -> Memory: ...

    @abstractmethod
    def pinned(self, size: int) -> Bytes:
        """Host memory that the device reaches directly. It lasts as long as this queue."""

    @abstractmethod
    def write(self, memory: Memory, data: Bytes) -> None: ...

    def upload(self, data: Bytes) -> Memory:
        """A copy of `data` in new memory."""
        memory = self.allocate(data.size)
        self.write(memory, data)
        return memory

    def mirror(self, data: Bytes, *, read: bool) -> Memory:
        """Memory that stands for `data` in a call. Unless it is to be `read`, it may be blank."""
        return self.upload(data) if read else self.allocate(data.size)

    @abstractmethod
    def scratch(self, size: int, zeroed: bool) -> DeviceView:
        """For one call, which holds it and `scratch_lock` until its launches are enqueued."""

    @abstractmethod
    def new_scratch(self, size: int) -> DeviceView:
        """At least `size` bytes to keep."""

    @abstractmethod
    def clear(self, view: DeviceView) -> None: ...

    @abstractmethod
    def sent(self, data: Bytes) -> AbstractContextManager[Memory]:
        """A copy of `data` for the launches in the `with` block. It waits for no earlier work."""

    @abstractmethod
    def download(self, view: DeviceView, offset: int, data: Bytes) -> None:
        """Fills `data` from `offset` bytes into the view's memory, once that is ready."""

    @abstractmethod
    def drain(self) -> None:
        """Waits for what is enqueued, after a failure or an interrupt. It raises no DeviceError."""

    @abstractmethod
    def ordering(self, views: list[DeviceView]) -> AbstractContextManager[None]:
        """Puts the launches in the `with` block in order with the views' own queues."""

    @abstractmethod
    def place_of(self, view: DeviceView) -> Any:
        """The little that `enqueue` needs of an array."""

    @abstractmethod
    def enqueue(self, launch: Launch, places: list[Any]) -> None:
        """Passes each array as a pointer and an offset in bytes, then the scalars as a struct."""


class Adapter(ABC):
    """One device, as its backend found it."""

    backend: str
    name: str
    kind: str
    integrated: bool
    limits: Limits
    target: Target

    @abstractmethod
    def own_queue(self) -> Queue:
        """The library's queue on this device, for data that brings none."""

    @abstractmethod
    def synchronize(self) -> None: ...
