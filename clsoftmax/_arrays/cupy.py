"""CuPy arrays."""

from math import prod
from operator import attrgetter
from typing import Any

import cupy

from .._core.dtypes import DType, dtype_of
from .._core.views import WIDEST_ACCESS, DeviceView, Memory, Shape, contiguous_strides
from .cuda import cuda_queue
from .kind import DeviceKind, Lead, Maker, Signature, element_strides


class CuPyKind(DeviceKind):
    place, counts_bytes = attrgetter("data.ptr"), True

    def view(self, name: str, array: Any) -> DeviceView:
        queue, dtype = _queue_of(name, array), dtype_of(name, array.dtype)
        strides = element_strides(name, array.shape, array.strides, dtype)
        return DeviceView(queue, Memory(array, array.data.ptr), 0, array.shape, strides, dtype)

    def signature(self, array: Any) -> Signature:
        queue, misalignment = _queue_of("an operand", array), array.data.ptr % WIDEST_ACCESS
        return queue, array.shape, array.strides, array.dtype, misalignment

    def maker(self, queue: Any, shape: Shape, dtype: DType, like: Lead, alike: bool) -> Maker:
        """An elementwise result has its axes in the input's order, as from CuPy's own functions."""
        order = sorted(range(len(shape)), key=lambda axis: -abs(like[1][axis]) if alike else 0)
        in_order = contiguous_strides(tuple([shape[axis] for axis in order]))
        strides = tuple([in_order[order.index(axis)] for axis in range(len(shape))])
        in_bytes, size = [s * dtype.itemsize for s in strides], prod(shape) * dtype.itemsize
        stored = dtype.numpy

        def make(like: Any) -> Any:
            with like.device:
                return cupy.ndarray(shape, stored, cupy.cuda.alloc(size), in_bytes)

        return strides, make


def _queue_of(name: str, array: Any) -> Any:
    if cupy.cuda.runtime.is_hip:
        raise TypeError(f"{name} is a ROCm array; CuPy's arrays must be on CUDA")
    ordinal = array.device.id
    return cuda_queue(name, ordinal, cupy.cuda.get_current_stream(ordinal).ptr)
