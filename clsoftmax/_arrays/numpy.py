"""NumPy arrays, and whatever else NumPy can see in host memory."""

import sys
from typing import Any

import numpy as np

from .._dtypes import BFLOAT16, DType, dtype_of
from .host import HostView
from .kind import Form, Kind

_FROM_PYTHON = frozenset([list, tuple, range, float, int])


class NumPyKind(Kind):
    def view(self, name: str, array: Any) -> HostView:
        data = array if type(array) is np.ndarray else _converted(name, array)
        dtype = dtype_of(name, data.dtype)
        if dtype is BFLOAT16:
            data = data.view(dtype.storage.newbyteorder(data.dtype.byteorder))
        return HostView(data, dtype, type(array) in _FROM_PYTHON)

    def view_to_write(self, name: str, array: Any) -> HostView:
        # NumPy may copy anything else, and the result would be lost.
        if not (isinstance(array, np.ndarray) or _only_dlpack(array)):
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


def _converted(name: str, array: Any) -> Any:
    # Importing numpy.ma is slow, and a masked array cannot exist before someone has.
    if "numpy.ma" in sys.modules and isinstance(array, np.ma.MaskedArray):
        raise TypeError(
            f"{name} is a numpy.ma array, whose mask would be ignored; "
            f"pass {name}.data, and mask=~{name}.mask to leave positions out of a softmax"
        )
    if hasattr(array, "__dask_graph__"):
        raise TypeError(
            f"{name} is a Dask collection; pass {name}.compute(). Only softmax, log_softmax, "
            "logsumexp and activate are lazy, and only where x is a Dask array"
        )
    try:
        return np.from_dlpack(array) if _only_dlpack(array) else np.asarray(array)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None


def _only_dlpack(array: Any) -> bool:
    return hasattr(array, "__dlpack__") and not hasattr(array, "__array__")
