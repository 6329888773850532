"""pyopencl arrays, in their owner's context and queue."""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from pyopencl import Buffer, SVMPointer, mem_flags, mem_info
from pyopencl.array import Array
from pyopencl.tools import PooledBuffer

from .._backends import opencl
from .._backends.base import WIDEST_ACCESS, DeviceView, Memory
from .._dtypes import DType, dtype_of
from .kind import DeviceKind, Form, element_strides, reach_of


class OpenCLKind(DeviceKind):
    place = attrgetter("base_data", "offset", "events")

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
            opencl.queue_at(array.queue.int_ptr),
            _memory_of(array),
            int(array.offset),
            tuple([int(extent) for extent in array.shape]),
            element_strides(name, array, dtype),
            dtype,
            writable=isinstance(array.base_data, SVMPointer | None) or not _is_read_only(array),
            tracker=array,
        )

    def form(self, array: Any) -> Form:
        # A buffer is always aligned, and a pointer to shared virtual memory may not be.
        if type(array) is not Array or type(array.base_data) not in (Buffer, PooledBuffer):
            raise TypeError
        queue = opencl.queue_at(array.queue.int_ptr) if array.queue else None
        access = array.offset % WIDEST_ACCESS, _fits_its_buffer(array), _is_read_only(array)
        return queue, array.shape, array.strides, array.dtype, access

    def distance(self, a: Any, b: Any) -> float:
        if _allocation_of(a.base_data) != _allocation_of(b.base_data):
            return math.inf
        return abs(self.view("", a).address - self.view("", b).address)

    def empty(self, like: Any, view: DeviceView, shape: tuple[int, ...], dtype: DType) -> Any:
        queue = opencl.queue_at(like.queue.int_ptr)
        allocator = like.allocator if view.writable else None  # Or it would give read-only memory.
        data = queue.for_result(math.prod(shape) * dtype.itemsize, allocator)
        # PyOpenCL pairs the elements of two arrays by address, so a result must be ordered alike.
        order: Any = "F" if view.in_fortran_order else "C"
        return Array(like.queue, shape, dtype.numpy, order, allocator, data)

    def maker(self, model: Any, like: Any) -> Callable[[Any], Any]:
        fields = vars(model) | dict.fromkeys(["allocator", "base_data", "events"])
        allocate, size = opencl.queue_at(model.queue.int_ptr).for_result, model.nbytes
        takes_allocator = not _is_read_only(like)

        def make(like: Any) -> Any:
            array = object.__new__(Array)  # The constructor takes longer than a launch.
            array.__dict__ = fields.copy()
            array.allocator = like.allocator if takes_allocator else None
            array.base_data, array.events = allocate(size, array.allocator), []
            return array

        return make


def _fits_its_buffer(array: Any) -> bool:
    if not array.size:
        return True
    start, end = reach_of(array.shape, array.strides, array.dtype.itemsize)
    size = array.base_data.size  # It is not known for a bare pointer.
    return array.offset + start >= 0 and (size is None or array.offset + end <= size)


def _is_read_only(array: Any) -> bool:
    return bool(array.base_data.get_info(mem_info.FLAGS) & mem_flags.READ_ONLY)


def _memory_of(array: Array) -> Memory:
    data: Any = array.base_data
    if data is None or isinstance(data, SVMPointer):
        return Memory(data, 0 if data is None else data.svm_ptr)
    return Memory(data, data.get_info(mem_info.OFFSET), _allocation_of(data))


def _allocation_of(buffer: Any) -> int:
    """Tells allocations apart. A sub-buffer is part of its parent's."""
    return int((buffer.get_info(mem_info.ASSOCIATED_MEMOBJECT) or buffer).int_ptr)
