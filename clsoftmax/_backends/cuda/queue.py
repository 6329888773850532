"""Memory, transfers and launches on one stream."""

from __future__ import annotations

import ctypes
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from cuda import core
from cuda.bindings import driver
from cuda.core.utils import StridedMemoryView

from ..._core.dtypes import BFLOAT16
from ..._core.errors import DeviceError
from ..._core.views import Bytes, DeviceView, Memory
from ..base import Launch, Queue
from ..scratch import KeptScratch
from .dlpack import relabel_as_bfloat16
from .errors import checked

if TYPE_CHECKING:
    from .adapter import CudaContext


# The handle of the default stream in the driver and in DLPack. Frameworks often write it as 0.
LEGACY_STREAM = 1
_PER_THREAD_STREAM = 2
_launch = driver.cuLaunchKernel

_MOST_KEPT_BYTES = 2**21  # More scratch memory than this comes from the pool, for each call.

# The pool takes as long as a launch, so the default stream keeps a few small buffers of each size.
_MOST_REUSED_BYTES, _IDLE_BUFFERS = 2**21, 8


class _Reusable(Memory):
    """Once dropped it waits for its stream's next allocation, whose work comes after its own."""

    idle: deque[tuple[Any, int]] | None = None

    def __del__(self) -> None:
        if self.idle is not None:
            self.idle.append((self.handle, self.address))


class CudaQueue(Queue):
    """Here a view's `tracker` is a DLPack loan, held until the kernel has finished with it."""

    context: CudaContext

    def __init__(self, context: CudaContext, handle: int, owned: Any = None) -> None:
        self.context = context
        self.handle = handle
        self._raw = driver.CUstream(self.handle)
        self.scratch_lock = threading.Lock()
        self._kept = KeptScratch(self)
        self._first_identity: int | None = None
        self._owned = [owned]  # What must last as long as this queue.
        self._idle: dict[int, deque[Any]] = defaultdict(lambda: deque(maxlen=_IDLE_BUFFERS))

    @cached_property
    def _stream(self) -> Any:
        return _stream_at(self.handle)

    def allocate(self, size: int) -> Memory:
        if size > _MOST_REUSED_BYTES or self.handle != LEGACY_STREAM:
            return Memory(*self._from_pool(size or 1))
        power = (size - 1).bit_length()
        idle = self._idle[power]
        try:
            memory = _Reusable(*idle.pop())
        except IndexError:
            memory = _Reusable(*self._from_pool(1 << power))
        memory.idle = idle
        return memory

    def _from_pool(self, size: int) -> tuple[Any, int]:
        with self.context:
            buffer = self.context.pool.allocate(size, stream=self._stream)
        return buffer, int(buffer.handle)

    def pinned(self, size: int) -> Bytes:
        with self.context:
            buffer = core.LegacyPinnedMemoryResource().allocate(size)
        self._owned.append(buffer)
        return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(int(buffer.handle)))

    def write(self, memory: Memory, data: Bytes) -> None:
        if data.size:
            self._copy(memory.address, data.ctypes.data, data.size)

    def scratch(self, size: int, zeroed: bool) -> DeviceView:
        if self.captures():  # A graph may be replayed on any stream.
            memory = self._in_graph(size)
        elif size > _MOST_KEPT_BYTES or not self._is_the_first_stream():
            memory = self.allocate(size)
        else:
            return self._kept.take(size, zeroed)
        view = DeviceView.flat(self, memory, size)
        if zeroed:
            self.clear(view)
        return view

    def _is_the_first_stream(self) -> bool:
        """A handle may be used again while its last stream is at work, or stand for many."""
        if self.handle in (LEGACY_STREAM, _PER_THREAD_STREAM):
            return self.handle == LEGACY_STREAM
        with self.context:
            identity = int(driver.cuStreamGetId(self._raw)[-1])
        if self._first_identity is None:
            self._first_identity = identity
        return identity == self._first_identity

    def captures(self) -> bool:
        return self.handle != LEGACY_STREAM and bool(driver.cuStreamIsCapturing(self._raw)[-1])

    def _in_graph(self, size: int) -> Memory:
        """The pool refuses a capturing stream. The graph allocates and frees this by itself."""
        with self.context:
            resource = core.GraphMemoryResource(self.context.adapter.ordinal)
            buffer = resource.allocate(size, stream=self._stream)
        return Memory(buffer, int(buffer.handle))

    def new_scratch(self, size: int) -> DeviceView:
        # The pool would reserve tens of megabytes. Freeing this would wait for the device, so it
        # stays, and sizes double to keep the sum small.
        size = 1 << (size - 1).bit_length()
        with self.context:
            address = int(checked(driver.cuMemAlloc(size)))
        return DeviceView.flat(self, Memory(None, address), size)

    def clear(self, view: DeviceView) -> None:
        with self.context:
            checked(driver.cuMemsetD8Async(view.address, 0, view.shape[0], self._raw))

    def send(self, data: bytes) -> Memory:
        if self.captures():  # Each replay would read host memory that is long gone.
            raise ValueError(
                "a CUDA graph cannot capture a call with operands on the host; "
                "put its lengths, offsets, labels, weights and options for each row on the device"
            )
        memory = self.allocate(len(data))  # The pool takes it back in the stream's order.
        with self.context:  # The driver returns once it has read pageable memory, as this is.
            checked(driver.cuMemcpyHtoDAsync(memory.address, data, len(data), self._raw))
        return memory

    def download(self, view: DeviceView, offset: int, data: Bytes) -> None:
        self._copy(data.ctypes.data, view.memory.address + offset, data.size)

    def _copy(self, destination: int, source: int, size: int) -> None:
        with self.context:
            checked(driver.cuMemcpyAsync(destination, source, size, self.handle))
            checked(driver.cuStreamSynchronize(self.handle))
            self.context.release_finished()

    def drain(self) -> None:
        with suppress(DeviceError), self.context:
            driver.cuStreamSynchronize(self._raw)

    @contextmanager
    def ordering(self, views: list[DeviceView]) -> Iterator[None]:
        queues: list[Any] = [view.queue for view in views]
        others = [_stream_at(other) for other in {q.handle for q in queues} - {self.handle}]
        loans = [view.tracker for view in views if view.tracker is not None]
        with self.context:
            for other in others:
                self._stream.wait(other)
        yield
        with self.context:
            for other in others:
                other.wait(self._stream)
            self.context.release_finished()
            if loans:
                self.context.hold_until(self._stream.record(), loans)

    def place_of(self, view: DeviceView) -> int:
        return view.address

    def enqueue(self, launch: Launch, places: list[Any], scalars: bytes) -> None:
        """Through the driver itself, since cuda-core would take twice as long."""
        kernel, groups, size, sizes, _ = launch
        with kernel.lock:
            (kernel.pack or kernel.lay_out(places, sizes, scalars))(*places, sizes, scalars)
            arguments = kernel.function, groups, 1, 1, size, 1, 1, 0, self._raw, kernel.table, 0
            # The driver refuses a kernel outside its context. Asking first would slow every call.
            if _launch(*arguments)[0]:
                with self.context:
                    checked(_launch(*arguments))

    def hand_over(self, consumer: int) -> None:
        """Makes the `consumer` stream wait for the work that is on this one."""
        if consumer != self.handle:
            with self.context:
                _stream_at(consumer).wait(self._stream)

    def borrow(self, array: Any) -> Any:
        """A DLPack array's memory, which its producer orders before this stream."""
        return StridedMemoryView.from_dlpack(array, self.handle)

    def lend(self, view: DeviceView, **options: Any) -> Any:
        """A DLPack capsule for a whole array from `allocate`."""
        if isinstance(view.memory, _Reusable):
            view.memory.idle = None  # The borrower may keep it for longer than its array lasts.
        with self.context:
            buffer = view.memory.handle
            exporter = StridedMemoryView.from_buffer(buffer, view.shape, dtype=view.dtype.storage)
        capsule = exporter.__dlpack__(**options)
        if view.dtype is BFLOAT16:
            relabel_as_bfloat16(capsule)
        return capsule


def _stream_at(handle: int) -> Any:
    if handle == LEGACY_STREAM:
        return core.LEGACY_DEFAULT_STREAM
    return core.Stream.from_handle(handle)
