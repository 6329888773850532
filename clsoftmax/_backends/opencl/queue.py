"""Memory, transfers and launches on one command queue."""

from __future__ import annotations

import threading
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

from ..._core.dtypes import UINT8, DType
from ..._core.errors import DeviceError, GroupSizeError
from ..._core.views import WIDEST_ACCESS, Bytes, DeviceView, Memory
from ..base import Launch, Queue
from ..scratch import KeptScratch
from .errors import driver_calls, failure
from .events import drop, has_ended
from .quirks import fills_buffers

if TYPE_CHECKING:
    from .adapter import OpenCLContext


_OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE


class OpenCLQueue(Queue):
    """Here a view's `tracker` is its pyopencl array, whose events are waited for and added to."""

    context: OpenCLContext

    def __init__(self, handle: cl.CommandQueue, context: OpenCLContext) -> None:
        self.handle, self.context = handle, context
        self._latest: cl.Event | None = None
        self._in_order = not handle.properties & _OUT_OF_ORDER
        self.scratch_lock = threading.Lock()
        self._kept = KeptScratch(self)
        self._held: deque[tuple[cl.Event, list[Memory]]] = deque()
        self._held_lock = threading.Lock()
        adapter = context.adapter
        # Reuse relies on a queue's order, and so is for the library's own queue only.
        self._pool = adapter.pool if adapter.owns(handle) else None

    def is_idle(self) -> bool:
        return self._latest is None or has_ended(self._latest)

    def allocate(self, size: int) -> Memory:
        return self._buffer(self.context.adapter.allocation_flags, size)

    def pinned(self, size: int) -> Bytes:
        buffer = self._buffer(cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, size).handle
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        with driver_calls(self.context.adapter):
            data, _ = cl.enqueue_map_buffer(self.handle, buffer, access, 0, (size,), UINT8.numpy)
        return cast(Bytes, data)

    def write(self, memory: Memory, data: Bytes) -> None:
        if data.size:
            with driver_calls(self.context.adapter):
                cl.enqueue_copy(self.handle, memory.handle, data)

    def array_in(self, memory: Memory, shape: tuple[int, ...], dtype: DType) -> cl_array.Array:
        return cl_array.Array(self.handle, shape, dtype.numpy, data=memory.handle)

    def for_result(self, size: int, allocator: Any) -> Any:
        """From the caller's allocator, or the pool. A new buffer can cost more than a kernel."""
        adapter = self.context.adapter
        try:
            if not size:
                return None
            if allocator:
                return allocator(size)
            if self._pool and size <= adapter.most_pooled:
                adapter.trim_pool()
                return self._pool.allocate(size)
            return cl.Buffer(self.context.handle, adapter.allocation_flags, size)
        except cl.Error as error:
            raise failure(adapter, error) from error

    def mirror(self, data: Bytes, *, read: bool) -> Memory:
        # A GPU's driver may still make a copy, which must then be aligned as the plan expects.
        address = data.ctypes.data
        shared = self.context.target.unified_memory and not address % WIDEST_ACCESS
        if not (data.size and (shared or self.context.adapter.kind == "cpu")):
            return super().mirror(data, read=read)
        access = cl.mem_flags.READ_WRITE if data.flags.writeable else cl.mem_flags.READ_ONLY
        buffer = self._buffer(access | cl.mem_flags.USE_HOST_PTR, hostbuf=data).handle
        return Memory(buffer, address)

    def scratch(self, size: int, zeroed: bool) -> DeviceView:
        return self._kept.take(size, zeroed)

    def new_scratch(self, size: int) -> DeviceView:
        memory = self.allocate(size)
        tracker = self.array_in(memory, (size,), UINT8)  # Its events order its users.
        return DeviceView.flat(self, memory, size, tracker)

    def clear(self, view: DeviceView) -> None:
        buffer, size, events = view.memory.handle, view.shape[0], view.tracker.events
        with driver_calls(self.context.adapter):
            if fills_buffers():
                zero = np.zeros(1, np.uint32)
                event = cl.enqueue_fill_buffer(self.handle, buffer, zero, 0, size, wait_for=events)
            else:
                zeros = self.send(bytes(size))
                event = cl.enqueue_copy(self.handle, buffer, zeros.handle, wait_for=events)
            events[:] = [event]

    def send(self, data: bytes) -> Memory:
        return self._buffer(cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=data)

    def _buffer(self, flags: int, size: int = 0, hostbuf: Any = None) -> Memory:
        adapter = self.context.adapter
        size = size if hostbuf is None else len(hostbuf)
        if size > adapter.limits.max_buffer:
            raise DeviceError(
                f"an array of {size} bytes is more than {adapter.name} holds in one buffer "
                f"({adapter.limits.max_buffer} bytes)"
            )
        with driver_calls(adapter):
            adapter.trim_pool()
            # OpenCL has no empty buffers.
            return Memory(cl.Buffer(self.context.handle, flags, max(size, 1), hostbuf), 0)

    def download(self, view: DeviceView, offset: int, data: Bytes) -> None:
        source, _, events = self.place_of(view)
        with driver_calls(self.context.adapter):
            if view.tracker is None and not self._in_order:  # No array has its events.
                events = [cl.enqueue_marker(self.handle)]
            events = self._to_wait_for(events)
            if isinstance(source, cl.SVMPointer):  # Its copies take no offset.
                part = np.frombuffer(source.buf, np.uint8, data.size, offset)
                cl.enqueue_copy(self.handle, data, cl.SVM(part), wait_for=events)
            else:
                cl.enqueue_copy(self.handle, data, source, src_offset=offset, wait_for=events)

    def finish(self) -> None:
        with driver_calls(self.context.adapter):
            self.handle.finish()
            self.release_finished()

    def drain(self) -> None:
        with suppress(DeviceError):
            self.finish()

    def follow(self, other: OpenCLQueue) -> None:
        """Later work on this queue waits for all that is now on the other. The host does not."""
        with driver_calls(self.context.adapter):
            marker = cl.enqueue_marker(other.handle)
            other.handle.flush()  # OpenCL waits only for events whose queue was flushed.
            cl.enqueue_barrier(self.handle, wait_for=[marker])

    @contextmanager
    def ordering(self, views: list[DeviceView]) -> Iterator[None]:
        yield
        # Their pool would hand their memory out again in the order of their own queue.
        foreign = [view.memory for view in views if view.queue is not self]
        if foreign or self._held:
            with driver_calls(self.context.adapter):
                self.release_finished()
                if foreign:
                    self._held.append((cl.enqueue_marker(self.handle), foreign))

    def release_finished(self) -> None:
        with self._held_lock:
            while self._held and has_ended(self._held[0][0]):
                self._held.popleft()

    def _to_wait_for(self, events: list[cl.Event]) -> list[cl.Event]:
        """Those that this queue's order does not cover."""
        pending = []
        for event in events:
            status = event.command_execution_status
            if status == cl.command_execution_status.COMPLETE:
                continue
            queue = event.command_queue
            own = queue is not None and queue == self.handle
            if not (own and self._in_order):
                pending.append(event)
            if queue is not None and not own and status == cl.command_execution_status.QUEUED:
                queue.flush()  # OpenCL waits only for events whose queue was flushed.
        return pending

    def place_of(self, view: DeviceView) -> tuple[Any, int, list[cl.Event]]:
        return view.memory.handle, view.offset, [] if view.tracker is None else view.tracker.events

    def enqueue(self, launch: Launch, places: list[Any], scalars: bytes) -> Any:
        arguments, offsets, earlier = [], array("q"), []
        for buffer, offset, events in places:
            arguments.append(buffer)
            offsets.append(offset)
            earlier += events
        arguments.append(b"".join((offsets, launch.sizes, scalars)))
        try:  # `driver_calls` would add a tenth to a small call.
            ordered = self._in_order and earlier.count(self._latest) == len(earlier)
            wait_for = [] if ordered else self._to_wait_for(earlier)
            self._latest = event = launch.kernel.enqueue(launch, self.handle, arguments, wait_for)
            # Out of order, nothing else would make a later write wait for this read.
            for _, _, events in places[launch.first_written if self._in_order else 0 :]:
                events.append(event)
                if len(events) > 1:
                    drop(earlier, events)
        except GroupSizeError as refusal:
            starts, out = [place[:2] for place in places], launch.first_written
            refusal.launch, refusal.in_place = launch, starts[out] in starts[:out]
            raise
        except cl.Error as error:
            raise failure(self.context.adapter, error) from error
        return event
