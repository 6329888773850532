"""NumPy arrays, and whatever else NumPy can see in host memory."""

from typing import Any

import numpy as np

from .._core.dtypes import BFLOAT16, DType, dtype_of
from .._core.views import HostView, Shape
from .conversion import as_ndarray, has_only_dlpack
from .kind import Kind, Signature

_FROM_PYTHON = frozenset([list, tuple, range, float, int])


class NumPyKind(Kind):
    def view(self, name: str, array: Any) -> HostView:
        data = array if type(array) is np.ndarray else as_ndarray(name, array)
        dtype = dtype_of(name, data.dtype)
        if dtype is BFLOAT16:
            data = data.view(dtype.storage.newbyteorder(data.dtype.byteorder))
        return HostView(data, dtype, type(array) in _FROM_PYTHON)

    def check_writable(self, name: str, array: Any) -> None:
        # NumPy may copy anything else, and the result would be lost.
        if not (isinstance(array, np.ndarray) or has_only_dlpack(array)):
            raise TypeError(f"{name} must be an array to write into, not {type(array).__name__}")

    def signature(self, array: Any) -> Signature:
        return None, array.shape, array.strides, array.dtype, array.flags.num

    def empty(self, like: Any, view: Any, shape: Shape, dtype: DType, elementwise: bool) -> Any:
        return np.empty_like(view.data, dtype.numpy, shape=shape)
