"""Devices, their contexts, and the one object that stands for each of those and for each queue."""

from __future__ import annotations

import threading
from functools import lru_cache, partial
from typing import Any
from weakref import WeakSet, WeakValueDictionary

import pyopencl as cl
import pyopencl.tools as cl_tools

from ..._core.errors import DeviceError
from ..base import Adapter, Context
from .copies import KernelCopies
from .description import device_kind, limits_of, target_of
from .errors import driver_calls
from .kernel import OpenCLKernel
from .queue import OpenCLQueue
from .quirks import allocation_flags, runs_kernels_alone, takes_one_thread

# OpenCL objects cannot be watched for their owner's release, so the most recent ones are kept.
_REMEMBERED_QUEUES = 32

_POOL_SHARE = 1 / 16  # The most of a device's memory that lies idle in the pool.


def find_adapters() -> list[OpenCLAdapter]:
    # A driver that is registered twice lists its devices twice.
    return list(dict.fromkeys(a for platform in cl.get_platforms() for a in _adapters_of(platform)))


@lru_cache(maxsize=8)
def picked_by(answers: str) -> cl.Device:
    """The device of a value of PYOPENCL_CTX, or the first of several."""
    try:
        if hasattr(cl, "choose_devices"):  # PyOpenCL 2024.1 tells only by making a context.
            return cl.choose_devices(interactive=False, answers=answers.split(":"))[0]
        return cl.create_some_context(interactive=False, answers=answers.split(":")).devices[0]
    except (cl.Error, RuntimeError) as error:
        raise DeviceError(f"PyOpenCL says {str(error)!r}") from error


def _adapters_of(platform: cl.Platform) -> list[OpenCLAdapter]:
    try:
        return [_adapter(device) for device in platform.get_devices() if device.available]
    except cl.Error:  # One broken driver must not hide the others.
        return []


class OpenCLAdapter(Adapter):
    backend = "opencl"

    def __init__(self, device: cl.Device) -> None:
        self.device = device
        self.name = device.name.strip()
        self.integrated = bool(device.host_unified_memory)
        self.kind, self.limits = device_kind(device), limits_of(device)
        self.target = target_of(device, self.limits)
        self.allocation_flags: Any = allocation_flags(self.kind)
        self.turn = threading.RLock() if takes_one_thread(device) else None
        self.queues: WeakSet[OpenCLQueue] = WeakSet()
        self._own_queue: OpenCLQueue | None = None
        self.pool: Any = None
        self.most_pooled = self.limits.memory * _POOL_SHARE

    def own_queue(self) -> OpenCLQueue:
        with driver_calls(self), _registry_lock:
            if self._own_queue is None:
                context = cl.Context([self.device])  # On Intel, a queue does not keep it alive.
                queue = cl.CommandQueue(context)
                if not self.turn:  # The pool enqueues commands, without taking turns.
                    allocator = cl_tools.ImmediateAllocator(queue, self.allocation_flags)
                    self.pool = cl_tools.MemoryPool(allocator)
                self._own_queue = _adopted(queue)
            return self._own_queue

    @property
    def own_context(self) -> OpenCLContext | None:
        return self._own_queue.context if self._own_queue else None

    def owns(self, queue: cl.CommandQueue) -> bool:
        return self._own_queue is not None and queue == self._own_queue.handle

    def trim_pool(self) -> None:
        pool = self.pool
        if pool and pool.managed_bytes - pool.active_bytes > self.most_pooled:
            pool.free_held()

    def synchronize(self) -> None:
        with driver_calls(self):
            with _registry_lock:
                queues = list(self.queues)
            for queue in queues:
                queue.finish()
            self.trim_pool()


class OpenCLContext(Context):
    adapter: OpenCLAdapter

    def __init__(self, handle: cl.Context, adapter: OpenCLAdapter) -> None:
        super().__init__(adapter)
        self.handle = handle
        self.device = adapter.device

    def __str__(self) -> str:
        own = self.adapter.own_context is self
        return "the context of to_device's arrays" if own else f"context {self.handle.int_ptr:#x}"

    def build(self, source: str, name: str) -> OpenCLKernel | KernelCopies:
        build = partial(OpenCLKernel, self.handle, self.adapter, source, name)
        return KernelCopies(source, build) if runs_kernels_alone(self.device) else build()

    def new_queue(self) -> OpenCLQueue:
        with driver_calls(self.adapter):
            return _adopted(cl.CommandQueue(self.handle, self.device))


_registry_lock = threading.RLock()
_adapters: dict[cl.Device, OpenCLAdapter] = {}
_contexts: WeakValueDictionary[tuple[cl.Context, cl.Device], OpenCLContext] = WeakValueDictionary()
_callers_queues: dict[int, OpenCLQueue] = {}


def _adapter(device: cl.Device) -> OpenCLAdapter:
    # Adapters are compared by identity, and setdefault gives racing threads the same one.
    return _adapters.get(device) or _adapters.setdefault(device, OpenCLAdapter(device))


def _adopted(handle: cl.CommandQueue) -> OpenCLQueue:
    adapter = _adapter(handle.device)
    with _registry_lock:
        new = OpenCLContext(handle.context, adapter)
        queue = OpenCLQueue(handle, _contexts.setdefault((handle.context, handle.device), new))
        adapter.queues.add(queue)
    return queue


def queue_at(pointer: int) -> OpenCLQueue:
    """A caller's queue. Retaining it keeps `pointer` from being used again."""
    if queue := _callers_queues.get(pointer):
        return queue
    with _registry_lock:
        if pointer not in _callers_queues:
            for old in list(_callers_queues)[:-_REMEMBERED_QUEUES]:
                if _callers_queues[old].is_idle():  # `synchronize` must still find a busy one.
                    _callers_queues.pop(old).context.prepared.clear()  # It would keep it alive.
            queue = _adopted(cl.CommandQueue.from_int_ptr(pointer))
            queue.is_callers, _callers_queues[pointer] = True, queue
        return _callers_queues[pointer]


def remembered_queue(pointer: int) -> OpenCLQueue | None:
    """For an address at which there may no longer be a queue."""
    return _callers_queues.get(pointer)
