"""The library's own small CUDA array, and other libraries' CUDA arrays through DLPack."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from math import prod
from operator import attrgetter
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from .._backends.base import WIDEST_ACCESS, DeviceView, Memory, Queue
from .._dtypes import DType, dtype_of
from .._errors import DeviceError
from . import dlpack
from .kind import DeviceKind, Form, contiguous_strides, type_name

if TYPE_CHECKING:
    from .._backends.cuda.queue import CudaQueue

_IMMUTABLE = ("jax.", "jaxlib.", "tensorflow.")  # Their DLPack capsules do not say so.
_DLPACK_NO_SYNC = -1


@cache
def cuda_queue(name: str, ordinal: int, stream: int = 0) -> CudaQueue:
    try:
        from .._backends import cuda
    except ImportError as error:
        raise DeviceError(
            f"{name} is a CUDA array, which needs clsoftmax's cu12 or cu13 extra ({error})"
        ) from error
    return cuda.queue_at(ordinal, stream)


class CudaArray:
    """A contiguous array on a CUDA device. Other libraries take it with their `from_dlpack`."""

    def __init__(self, view: DeviceView) -> None:
        self._view = view

    @property
    def _queue(self) -> CudaQueue:
        return cast("CudaQueue", self._view.queue)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._view.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._view.dtype.numpy

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        if stream and stream != _DLPACK_NO_SYNC:
            self._queue.hand_over(stream)
        return self._queue.lend(self._view, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, self._queue.context.adapter.ordinal

    def __repr__(self) -> str:
        ordinal = self._queue.context.adapter.ordinal
        return f"<{self._view.dtype.name} array of shape {self.shape} on cuda:{ordinal}>"


def array_in(queue: Queue, memory: Memory, shape: tuple[int, ...], dtype: DType) -> CudaArray:
    return CudaArray(DeviceView(queue, memory, 0, shape, contiguous_strides(shape), dtype))


class CudaKind(DeviceKind):
    place = attrgetter("_view.address")

    def view(self, name: str, array: Any) -> DeviceView:
        if isinstance(array, CudaArray):
            return array._view
        queue = cuda_queue(name, array.__dlpack_device__()[1])
        loan = queue.borrow(array)
        shape = tuple(loan.shape)
        return DeviceView(
            queue,
            Memory(array, loan.ptr),
            0,
            shape,
            tuple(loan.strides or contiguous_strides(shape)),
            dtype_of(name, loan.dtype),
            writable=not loan.readonly,
            tracker=loan,
        )

    def view_to_write(self, name: str, array: Any) -> DeviceView:
        if type_name(array).startswith(_IMMUTABLE):
            raise TypeError(
                f"{name} must be an array to write into, but {type_name(array)} is immutable"
            )
        return self.view(name, array)

    def form(self, array: Any) -> Form:
        if type(array) is not CudaArray:
            raise TypeError
        view = array._view
        return view.queue, view.shape, view.strides, view.dtype, view.address % WIDEST_ACCESS

    def maker(self, model: Any, like: Any) -> Callable[[Any], Any]:
        view = model._view
        queue, layout = view.queue, (0, view.shape, view.strides, view.dtype)
        size = prod(view.shape) * view.dtype.itemsize
        return lambda _: CudaArray(DeviceView(queue, queue.allocate(size), *layout))

    def empty(self, like: Any, view: DeviceView, shape: tuple[int, ...], dtype: DType) -> Any:
        memory = view.queue.allocate(prod(shape) * dtype.itemsize)
        return array_in(view.queue, memory, shape, dtype)
