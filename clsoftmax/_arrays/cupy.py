"""CuPy arrays."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import cupy

from .._backends.base import WIDEST_ACCESS, DeviceView, Memory
from .._dtypes import DType, dtype_of
from .cuda import cuda_queue
from .kind import DeviceKind, Form, element_strides


class CuPyKind(DeviceKind):
    place = attrgetter("data.ptr")

    def view(self, name: str, array: Any) -> DeviceView:
        if cupy.cuda.runtime.is_hip:
            raise TypeError(f"{name} is a ROCm array; CuPy's arrays must be on CUDA")
        dtype = dtype_of(name, array.dtype)
        ordinal = array.device.id
        queue = cuda_queue(name, ordinal, cupy.cuda.get_current_stream(ordinal).ptr)
        strides = element_strides(name, array, dtype)
        return DeviceView(queue, Memory(array, array.data.ptr), 0, array.shape, strides, dtype)

    def form(self, array: Any) -> Form:
        if type(array) is not cupy.ndarray or cupy.cuda.runtime.is_hip:
            raise TypeError
        ordinal = array.data.device_id
        queue = cuda_queue("a CuPy array", ordinal, cupy.cuda.get_current_stream(ordinal).ptr)
        return queue, array.shape, array.strides, array.dtype, array.data.ptr % WIDEST_ACCESS

    def maker(self, model: Any, like: Any) -> Callable[[Any], Any]:
        shape, dtype, strides, size = model.shape, model.dtype, model.strides, model.nbytes

        def make(like: Any) -> Any:
            with like.device:
                return cupy.ndarray(shape, dtype, cupy.cuda.alloc(size), strides)

        return make

    def empty(self, like: Any, view: DeviceView, shape: tuple[int, ...], dtype: DType) -> Any:
        with like.device:
            return cupy.empty(shape, dtype.numpy)

    def empty_like(self, like: Any, view: DeviceView, shape: tuple[int, ...], dtype: DType) -> Any:
        with like.device:
            return cupy.empty_like(like, dtype.numpy)
