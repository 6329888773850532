"""NumPy arrays, and whatever else NumPy can see in host memory."""

from typing import Any

import numpy as np

from .._dtypes import BFLOAT16, DType, dtype_of
from .conversion import as_ndarray, has_only_dlpack
from .host import HostView
from .kind import Form, Kind

_FROM_PYTHON = frozenset([list, tuple, range, float, int])


class NumPyKind(Kind):
    def view(self, name: str, array: Any) -> HostView:
        data = array if type(array) is np.ndarray else as_ndarray(name, array)
        dtype = dtype_of(name, data.dtype)
        if dtype is BFLOAT16:
            data = data.view(dtype.storage.newbyteorder(data.dtype.byteorder))
        return HostView(data, dtype, type(array) in _FROM_PYTHON)

    def view_to_write(self, name: str, array: Any) -> HostView:
        # NumPy may copy anything else, and the result would be lost.
        if not (isinstance(array, np.ndarray) or has_only_dlpack(array)):
            raise TypeError(f"{name} must be an array to write into, not {type(array).__name__}")
        return self.view(name, array)

    def form(self, array: Any) -> Form:
        if type(array) is not np.ndarray:
            raise TypeError
        return None, array.shape, array.strides, array.dtype, array.flags.writeable

    def empty(self, like: Any, view: HostView, shape: tuple[int, ...], dtype: DType) -> Any:
        return np.empty_like(view.data, dtype.numpy, shape=shape)

    def as_result(self, new: Any) -> Any:
        return new if new.shape else new[()]  # As in NumPy, a result without axes is a scalar.
