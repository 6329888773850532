"""The seam between the library and a compiling backend, which knows nothing of softmax."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from .._core.cache import Cache
from .._core.views import Bytes, DeviceView, Memory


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
    few_registers: bool = False  # A work-item has about half of what is usual.
    subgroups: bool = False  # They can reduce, at a width that only the compiler knows.
    flushes: bool = False  # Arithmetic takes subnormal numbers for 0.
    fma: bool = True  # Without the instruction, `fma` is emulated by dozens.
    local_on_chip: bool = True  # Or else a GPU's local memory is only more global memory.
    shares_local_memory: bool = False  # A unit's groups have `local_memory` between them.
    unified_memory: bool = False  # A GPU that works in the host's memory.

    def with_max_group_size(self, size: int) -> Target:
        if size >= self.wave:
            return self._replace(max_group_size=size)
        return self._replace(max_group_size=size, wave=1)


class Kernel(Protocol):
    max_group_size: int
    source: str


class Launch(NamedTuple):
    kernel: Any
    groups: int
    group_size: int
    sizes: bytes
    first_written: int  # The arrays before this one are only read.


class Context(ABC):
    """A device's memory space, and what the layers above keep for as long as it lasts."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.target = adapter.target
        self.kernels: dict[Hashable, Kernel] = {}
        self.build_lock = threading.Lock()
        self.prepared = Cache()  # Calls on arrays in this context, and their programs.
        self.idle_staging: list[Any] = []

    @abstractmethod
    def build(self, source: str, name: str) -> Kernel: ...

    @abstractmethod
    def new_queue(self) -> Queue: ...


class Queue(ABC):
    """A command queue or stream. Only `upload`, `write`, `download` and `drain` wait for it."""

    context: Context
    scratch_lock: threading.Lock
    is_callers = False  # Work that is given to such a queue may not be shared out to others.

    def captures(self) -> bool:
        """Whether its work is being recorded for a graph, which will replay the same arguments."""
        return False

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
    def send(self, data: bytes) -> Memory:
        """A copy of `data`, to hold until its launches are enqueued. It waits for no work."""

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
    def enqueue(self, launch: Launch, places: list[Any], scalars: bytes) -> Any:
        """Passes each array's pointer, and then one struct: their offsets, the sizes and the
        scalars. It gives the launch's event, where the backend has them.
        """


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
