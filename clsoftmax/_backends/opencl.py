"""The OpenCL backend, on PyOpenCL."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast
from weakref import WeakSet, WeakValueDictionary

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pyopencl.tools as cl_tools

from .._dtypes import UINT8, DType
from .._errors import DeviceError
from .base import (
    Adapter,
    Bytes,
    Context,
    DeviceView,
    Launch,
    Limits,
    Memory,
    Queue,
    Target,
    claim_drivers,
)
from .scratch import KeptScratch

_KINDS: dict[int, str] = {cl.device_type.GPU: "gpu", cl.device_type.CPU: "cpu"}

_PARENT = cl.mem_info.ASSOCIATED_MEMOBJECT
_OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE

_NVIDIA_WAVE = 32
_OLDEST_PTX = 50
_INTEL_WAVE = 16  # The one size that every Intel device offers.

# OpenCL objects cannot be watched for their owner's release, so the most recent ones are kept.
_REMEMBERED_QUEUES = 32

_POOL_SHARE = 1 / 16  # The most of a device's memory that lies idle in the pool.


def find_adapters() -> list[OpenCLAdapter]:
    # A driver that is registered twice lists its devices twice.
    return list(dict.fromkeys(a for platform in cl.get_platforms() for a in _adapters_of(platform)))


def _adapters_of(platform: cl.Platform) -> list[OpenCLAdapter]:
    try:
        return [_adapter(device) for device in platform.get_devices() if device.available]
    except cl.Error:  # One broken driver must not hide the others.
        return []


@contextmanager
def _driver(adapter: Adapter) -> Iterator[None]:
    claim_drivers()
    try:
        yield
    except cl.Error as error:
        raise _failure(adapter, error) from error


def _failure(adapter: Adapter, error: Exception) -> DeviceError:
    return DeviceError(f"OpenCL failed on {adapter.name}: {error}")


class OpenCLAdapter(Adapter):
    backend = "opencl"

    def __init__(self, device: cl.Device) -> None:
        self.device = device
        self.name = device.name.strip()
        self.kind = _KINDS.get(device.type & ~cl.device_type.DEFAULT, "other")
        self.integrated = bool(device.host_unified_memory)
        extensions = set(device.extensions.split())
        self.limits = limits = Limits(
            memory=device.global_mem_size,
            max_buffer=device.max_mem_alloc_size,
            local_memory=device.local_mem_size,
            max_group_size=min(device.max_work_group_size, device.max_work_item_sizes[0]),
            compute_units=device.max_compute_units,
            float64="cl_khr_fp64" in extensions,
        )
        self.target = Target(
            "opencl",
            self.kind == "cpu",
            limits.max_group_size,
            limits.local_memory,
            limits.compute_units,
            limits.float64,
            **_vendor_features(device, extensions),
        ).with_max_group_size(limits.max_group_size)
        self.queues: WeakSet[OpenCLQueue] = WeakSet()
        self._own_queue: OpenCLQueue | None = None
        self.pool: Any = None
        self.most_pooled = limits.memory * _POOL_SHARE

    def own_queue(self) -> OpenCLQueue:
        with _driver(self), _registry_lock:
            if self._own_queue is None:
                context = cl.Context([self.device])  # On Intel, a queue does not keep it alive.
                queue = cl.CommandQueue(context)
                self.pool = cl_tools.MemoryPool(cl_tools.ImmediateAllocator(queue))
                self._own_queue = OpenCLQueue(queue)
            return self._own_queue

    def owns(self, queue: cl.CommandQueue) -> bool:
        return self._own_queue is not None and queue == self._own_queue.handle

    def trim_pool(self) -> None:
        pool = self.pool
        if pool and pool.managed_bytes - pool.active_bytes > self.most_pooled:
            pool.free_held()

    def synchronize(self) -> None:
        with _driver(self):
            with _registry_lock:
                queues = list(self.queues)
            for queue in queues:
                queue.handle.finish()
            self.trim_pool()


def _vendor_features(device: cl.Device, extensions: set[str]) -> dict[str, int]:
    # PoCL's CUDA driver has the same extension, but not NVIDIA's compiler.
    if "cl_nv_device_attribute_query" in extensions and "NVIDIA" in device.platform.name:
        capability = 10 * device.compute_capability_major_nv + device.compute_capability_minor_nv
        if capability >= _OLDEST_PTX:
            registers = device.registers_per_block_nv
            return {"wave": _NVIDIA_WAVE, "ptx": capability, "group_registers": registers}
    if {"cl_intel_subgroups", "cl_intel_required_subgroup_size"} <= extensions:
        return {"wave": _INTEL_WAVE}
    return {}


@dataclass
class OpenCLKernel:
    handle: cl.Kernel
    max_group_size: int
    typed: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)  # Arguments are shared state.


class OpenCLContext(Context):
    adapter: OpenCLAdapter

    def __init__(self, handle: cl.Context, adapter: OpenCLAdapter) -> None:
        super().__init__(adapter)
        self.handle = handle
        self.device = adapter.device

    def build(self, source: str, name: str) -> OpenCLKernel:
        with _driver(self.adapter), warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            program = cl.Program(self.handle, source).build(["-w"], devices=[self.device])
            kernel = cl.Kernel(program, name)
            if self.target.ptx:
                # NVIDIA reports 256 for every kernel, yet fits each to its required group size.
                return OpenCLKernel(kernel, self.target.max_group_size)
            query = cl.kernel_work_group_info.WORK_GROUP_SIZE
            limit: Any = kernel.get_work_group_info(query, self.device)
            return OpenCLKernel(kernel, limit)

    def new_queue(self) -> OpenCLQueue:
        with _driver(self.adapter):
            return OpenCLQueue(cl.CommandQueue(self.handle, self.device))


class OpenCLQueue(Queue):
    """Here a view's `tracker` is its pyopencl array, whose events are waited for and added to."""

    context: OpenCLContext

    def __init__(self, handle: cl.CommandQueue) -> None:
        self.handle = handle
        self._latest: cl.Event | None = None
        self._in_order = not handle.properties & _OUT_OF_ORDER
        self.scratch_lock = threading.Lock()
        self._kept = KeptScratch(self)
        adapter = _adapter(handle.device)
        # Reuse relies on a queue's order, and so is for the library's own queue only.
        self._pool = adapter.pool if adapter.owns(handle) else None
        with _registry_lock:
            self.context = _contexts.setdefault(
                (handle.context, handle.device), OpenCLContext(handle.context, adapter)
            )
            adapter.queues.add(self)

    def is_idle(self) -> bool:
        return self._latest is None or _has_ended(self._latest)

    def allocate(self, size: int) -> Memory:
        return self._buffer(cl.mem_flags.READ_WRITE, size=size)

    def pinned(self, size: int) -> Bytes:
        buffer = self._buffer(cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, size).handle
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        with _driver(self.context.adapter):
            data, _ = cl.enqueue_map_buffer(self.handle, buffer, access, 0, (size,), UINT8.numpy)
        return cast(Bytes, data)

    def write(self, memory: Memory, data: Bytes) -> None:
        if data.size:
            with _driver(self.context.adapter):
                cl.enqueue_copy(self.handle, memory.handle, data)

    def array_in(self, memory: Memory, shape: tuple[int, ...], dtype: DType) -> cl_array.Array:
        return cl_array.Array(self.handle, shape, dtype.numpy, data=memory.handle)

    def for_result(self, size: int, allocator: Any) -> Any:
        """From the caller's allocator, or the pool. A new buffer can cost more than a kernel."""
        adapter = self.context.adapter
        claim_drivers()
        try:
            if not size:
                return None
            if allocator:
                return allocator(size)
            if self._pool and size <= adapter.most_pooled:
                adapter.trim_pool()
                return self._pool.allocate(size)
            return cl.Buffer(self.context.handle, cl.mem_flags.READ_WRITE, size)
        except cl.Error as error:
            raise _failure(adapter, error) from error

    def mirror(self, data: Bytes, *, read: bool) -> Memory:
        if self.context.adapter.kind != "cpu" or not data.size:
            return super().mirror(data, read=read)
        access = cl.mem_flags.READ_WRITE if data.flags.writeable else cl.mem_flags.READ_ONLY
        memory = self._buffer(access | cl.mem_flags.USE_HOST_PTR, hostbuf=data)
        return Memory(memory.handle, data.ctypes.data)

    def scratch(self, size: int, zeroed: bool) -> DeviceView:
        return self._kept.take(size, zeroed)

    def new_scratch(self, size: int) -> DeviceView:
        memory = self.allocate(size)
        tracker = self.array_in(memory, (size,), UINT8)  # Its events order its users.
        return DeviceView.flat(self, memory, size, tracker)

    def clear(self, view: DeviceView) -> None:
        buffer, zero, events = view.memory.handle, np.zeros(1, np.uint32), view.tracker.events
        with _driver(self.context.adapter):
            size = view.shape[0]
            events[:] = [
                cl.enqueue_fill_buffer(self.handle, buffer, zero, 0, size, wait_for=events)
            ]

    @contextmanager
    def sent(self, data: Bytes) -> Iterator[Memory]:
        yield self._buffer(cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=data)

    def _buffer(self, flags: int, size: int = 0, hostbuf: Bytes | None = None) -> Memory:
        adapter = self.context.adapter
        size = size if hostbuf is None else hostbuf.size
        if size > adapter.limits.max_buffer:
            raise DeviceError(
                f"an array of {size} bytes is more than {adapter.name} holds in one buffer "
                f"({adapter.limits.max_buffer} bytes)"
            )
        with _driver(adapter):
            adapter.trim_pool()
            # OpenCL has no empty buffers.
            return Memory(cl.Buffer(self.context.handle, flags, max(size, 1), hostbuf), 0)

    def download(self, view: DeviceView, offset: int, data: Bytes) -> None:
        source, _, events = self.place_of(view)
        with self.ordering([view]), _driver(self.context.adapter):
            if isinstance(source, cl.SVMPointer):  # Its copies take no offset.
                part = np.frombuffer(source.buf, np.uint8, data.size, offset)
                cl.enqueue_copy(self.handle, data, cl.SVM(part), wait_for=events)
            else:
                cl.enqueue_copy(self.handle, data, source, src_offset=offset, wait_for=events)

    @contextmanager
    def ordering(self, views: list[DeviceView]) -> Iterator[None]:
        with _driver(self.context.adapter):
            for view in views:
                if view.tracker is not None and view.queue is not self:
                    view.tracker.queue.flush()  # OpenCL waits only for events that were flushed.
        yield

    def place_of(self, view: DeviceView) -> tuple[Any, int, list[cl.Event]]:
        return view.memory.handle, view.offset, [] if view.tracker is None else view.tracker.events

    def enqueue(self, launch: Launch, places: list[Any]) -> None:
        kernel, groups, group_size, scalars, first_written = launch
        arguments, wait_for = [self.handle, (groups * group_size,), (group_size,)], []
        for buffer, offset, events in places:
            arguments += buffer, offset
            wait_for += events
        if self._in_order and wait_for.count(self._latest) == len(wait_for):
            wait_for = []  # The driver would spend longer on finding that out.
        claim_drivers()
        try:  # `_driver` would add a tenth to a small call.
            with kernel.lock:
                if not kernel.typed:  # Untyped scalars are many times slower to pass.
                    struct = np.dtype((np.void, len(scalars)))
                    kernel.handle.set_scalar_arg_dtypes([None, np.int64] * len(places) + [struct])
                    kernel.typed = True
                self._latest = event = kernel.handle(*arguments, scalars, wait_for=wait_for)
            self.handle.flush()
            for _, _, events in places[first_written:]:
                # `add_event` would block once a dozen are pending. Ours comes after all of them, so
                # it replaces them, but for those that keep a host array alive in a transfer.
                if events:
                    events[:] = [
                        e for e in events if type(e) is cl.NannyEvent and not _has_ended(e)
                    ]
                events.append(event)
        except cl.Error as error:
            raise _failure(self.context.adapter, error) from error


def _has_ended(event: cl.Event) -> bool:
    return event.command_execution_status <= cl.command_execution_status.COMPLETE


_registry_lock = threading.RLock()
_adapters: dict[cl.Device, OpenCLAdapter] = {}
_contexts: WeakValueDictionary[tuple[cl.Context, cl.Device], OpenCLContext] = WeakValueDictionary()
_callers_queues: dict[int, OpenCLQueue] = {}


def _adapter(device: cl.Device) -> OpenCLAdapter:
    # Adapters are compared by identity, and setdefault gives racing threads the same one.
    return _adapters.get(device) or _adapters.setdefault(device, OpenCLAdapter(device))


def queue_at(pointer: int) -> OpenCLQueue:
    """A caller's queue. Retaining it keeps `pointer` from being used again."""
    if queue := _callers_queues.get(pointer):
        return queue
    with _registry_lock:
        if pointer not in _callers_queues:
            for old in list(_callers_queues)[:-_REMEMBERED_QUEUES]:
                if _callers_queues[old].is_idle():  # `synchronize` must still find a busy one.
                    del _callers_queues[old]
            _callers_queues[pointer] = OpenCLQueue(cl.CommandQueue.from_int_ptr(pointer))
        return _callers_queues[pointer]


def memory_of(array: cl_array.Array) -> Memory:
    data: Any = array.base_data
    if data is None or isinstance(data, cl.SVMPointer):
        return Memory(data, 0 if data is None else data.svm_ptr)
    return Memory(data, data.get_info(cl.mem_info.OFFSET), allocation_of(data))


def allocation_of(buffer: Any) -> int:
    """Tells allocations apart. A sub-buffer is part of its parent's."""
    return (buffer.get_info(_PARENT) or buffer).int_ptr  # type: ignore[no-any-return]
