"""CuPy arrays."""

from typing import Any

import cupy

from .._backends.base import DeviceView, Memory
from .._dtypes import DType, dtype_of
from .cuda import cuda_queue
from .kind import Kind, element_strides


class CuPyKind(Kind):
    def view(self, name: str, array: Any) -> DeviceView:
        dtype = dtype_of(name, array.dtype)
        ordinal = array.device.id
        queue = cuda_queue(name, ordinal, cupy.cuda.get_current_stream(ordinal).ptr)
        strides = element_strides(name, array.strides, dtype)
        return DeviceView(queue, Memory(array, array.data.ptr), 0, array.shape, strides, dtype)

    def empty(self, like: Any, view: DeviceView, shape: tuple[int, ...], dtype: DType) -> Any:
        with like.device:
            return cupy.empty(shape, dtype.numpy)

    def empty_like(self, like: Any, view: DeviceView, shape: tuple[int, ...], dtype: DType) -> Any:
        with like.device:
            return cupy.empty_like(like, dtype.numpy)
