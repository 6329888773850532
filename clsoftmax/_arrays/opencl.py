"""pyopencl arrays, in their owner's context and queue."""

import math
from operator import attrgetter
from typing import Any

from pyopencl import Buffer, SVMPointer, mem_flags, mem_info
from pyopencl.array import Array
from pyopencl.tools import PooledBuffer

from .._backends.opencl import queue_at
from .._core import views
from .._core.dtypes import DType, dtype_of
from .._core.views import WIDEST_ACCESS, DeviceView, Memory, Shape
from .kind import DeviceKind, Lead, Maker, NeedsView, Signature, element_strides

# These are always aligned, and a pointer to shared virtual memory may not be.
_BUFFERS = Buffer, PooledBuffer


class OpenCLKind(DeviceKind):
    place, counts_bytes = attrgetter("base_data", "offset", "events"), True

    def view(self, name: str, array: Any) -> DeviceView:
        dtype = dtype_of(name, array.dtype)
        if not array.dtype.isnative:
            raise TypeError(f"{name} has dtype {array.dtype}; a device needs native byte order")
        if array.queue is None:
            raise ValueError(f"{name} has no queue to run on; pass {name}.with_queue(queue)")
        if not _fits_its_buffer(array):
            raise ValueError(
                f"{name} has shape {array.shape}, strides {array.strides} and offset "
                f"{array.offset}, which reach outside its buffer of {array.base_data.size} bytes"
            )
        return DeviceView(
            queue_at(array.queue.int_ptr),
            _memory_of(array),
            int(array.offset),
            tuple([int(extent) for extent in array.shape]),
            element_strides(name, array.shape, array.strides, dtype),
            dtype,
            tracker=array,
        )

    def signature(self, array: Any) -> Signature:
        if type(array.base_data) not in _BUFFERS or not (array.queue and _fits_its_buffer(array)):
            raise NeedsView
        queue = queue_at(array.queue.int_ptr)
        return queue, array.shape, array.strides, array.dtype, array.offset % WIDEST_ACCESS

    def before_writing(self, name: str, array: Any) -> None:
        if _is_read_only(array):
            raise ValueError(f"{name} is read-only")

    def moved(self, array: Any, queue: Any) -> tuple[Any, Any] | None:
        own = (
            queue_at(array.queue.int_ptr) if array.queue else queue
        )  # It may have a context alone.
        is_there = array.queue == queue.handle
        if is_there or array.context != queue.context.handle or own.context is not queue.context:
            return None
        view = object.__new__(type(array))  # `with_queue` warns of shared virtual memory.
        # A pool reuses memory in the order of one queue, and so must not serve results on another.
        view.__dict__ = vars(array) | {"queue": queue.handle, "allocator": None}
        return own, view

    def distance(self, a: Any, b: Any) -> float:
        if _allocation_of(a.base_data) != _allocation_of(b.base_data):
            return math.inf
        return abs(self.view("", a).address - self.view("", b).address)

    def maker(self, queue: Any, shape: Shape, dtype: DType, like: Lead, alike: bool) -> Maker:
        strides, size, stored = views.contiguous_strides(shape), math.prod(shape), dtype.numpy
        if like[1] != strides and views.in_fortran_order(*like):
            # PyOpenCL pairs two arrays' elements by address, so a result must be ordered alike.
            strides = views.contiguous_strides(shape[::-1])[::-1]
        in_bytes = tuple([stride * dtype.itemsize for stride in strides])

        nbytes = size * dtype.itemsize
        fields = {"shape": shape, "strides": in_bytes, "dtype": stored, "size": size}
        fields |= {"nbytes": nbytes, "offset": 0, "_flags": None}

        def make(like: Any) -> Array:
            array: Any = object.__new__(Array)  # The constructor takes longer than a launch.
            array.__dict__, allocator = fields.copy(), like.allocator
            if allocator and _is_read_only(like):  # It would give read-only memory.
                allocator = None
            array.queue, array.context, array.allocator = like.queue, like.context, allocator
            array.base_data, array.events = queue.for_result(nbytes, allocator), []
            return array  # type: ignore[no-any-return]

        return strides, make


def _fits_its_buffer(array: Any) -> bool:
    if not array.size:
        return True
    start, end = views.reach_of(array.shape, array.strides, array.dtype.itemsize)
    size = array.base_data.size  # It is not known for a bare pointer.
    return array.offset + start >= 0 and (size is None or array.offset + end <= size)


def _is_read_only(array: Any) -> bool:
    data = array.base_data
    if data is None or isinstance(data, SVMPointer):
        return False
    return bool(data.get_info(mem_info.FLAGS) & mem_flags.READ_ONLY)


def _memory_of(array: Array) -> Memory:
    data: Any = array.base_data
    if data is None or isinstance(data, SVMPointer):
        return Memory(data, 0 if data is None else data.svm_ptr)
    return Memory(data, data.get_info(mem_info.OFFSET), _allocation_of(data))


def _allocation_of(buffer: Any) -> int:
    """Tells allocations apart. A sub-buffer is part of its parent's."""
    return int((buffer.get_info(mem_info.ASSOCIATED_MEMOBJECT) or buffer).int_ptr)
