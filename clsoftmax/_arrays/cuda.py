"""The library's own small CUDA array, and other libraries' CUDA arrays through DLPack."""

from __future__ import annotations

from functools import cache
from math import prod
from operator import attrgetter
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from .._core.dtypes import DType, dtype_of
from .._core.errors import DeviceError
from .._core.views import WIDEST_ACCESS, DeviceView, Memory, Shape, contiguous_strides
from . import dlpack
from .kind import DeviceKind, Lead, Maker, Signature, type_name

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
        self._view, self._address = view, view.memory.address + view.offset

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


class CudaKind(DeviceKind):
    place = attrgetter("_address")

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

    def check_writable(self, name: str, array: Any) -> None:
        if type_name(array).startswith(_IMMUTABLE):
            raise TypeError(
                f"{name} must be an array to write into, but {type_name(array)} is immutable"
            )

    def signature(self, array: Any) -> Signature:
        view = array._view
        return view.queue, view.shape, view.strides, view.dtype, array._address % WIDEST_ACCESS

    def maker(self, queue: Any, shape: Shape, dtype: DType, like: Lead, alike: bool) -> Maker:
        strides, size = contiguous_strides(shape), prod(shape) * dtype.itemsize

        def make(_: Any) -> CudaArray:
            return CudaArray(DeviceView(queue, queue.allocate(size), 0, shape, strides, dtype))

        return strides, make
