"""pyopencl arrays, in their owner's context and queue."""

from typing import Any

from .._backends import opencl
from .._backends.base import DeviceView
from .._dtypes import DType, dtype_of
from .kind import Kind, element_strides


class OpenCLKind(Kind):
    def view(self, name: str, array: Any) -> DeviceView:
        dtype = dtype_of(name, array.dtype)
        if not array.dtype.isnative:
            raise TypeError(f"{name} has dtype {array.dtype}; a device needs native byte order")
        if array.queue is None:
            raise ValueError(f"{name} has no queue to run on; pass {name}.with_queue(queue)")
        return DeviceView(
            opencl.queue_at(array.queue.int_ptr),
            opencl.memory_of(array),
            int(array.offset),
            tuple([int(extent) for extent in array.shape]),
            element_strides(name, array.strides, dtype),
            dtype,
            tracker=array,
        )

    def empty(self, like: Any, view: DeviceView, shape: tuple[int, ...], dtype: DType) -> Any:
        return opencl.new_array(like.queue, shape, dtype, allocator=like.allocator)
