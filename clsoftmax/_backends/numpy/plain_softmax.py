"""The commonest small call, in the input's own type and with the fewest calls of NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._arrays.host import HostView
from ..._operations import SOFTMAX, Operation

_TYPES = np.dtype(np.float32), np.dtype(np.float64)
_MOST_SUMMED_IN_TURN = 16


def is_plain_softmax(
    operation: Operation, x: HostView, axes: tuple[int, ...], temperature: float
) -> bool:
    plain = operation is SOFTMAX and len(axes) == 1 and temperature == 1
    return plain and x.data.dtype in _TYPES and x.data.size > 0


def plain_softmax(x: NDArray[Any], axis: int, out: NDArray[Any] | None = None) -> Any:
    with np.errstate(all="ignore"):
        weights = x - np.maximum.reduce(x, axis, keepdims=True)
        np.exp(weights, weights)
        return np.divide(weights, _total(weights, axis), weights if out is None else out)


def _total(weights: NDArray[Any], axis: int) -> Any:
    """NumPy sums pairwise only along the axis whose values are adjacent."""
    if weights.strides[axis] == weights.itemsize or weights.shape[axis] <= _MOST_SUMMED_IN_TURN:
        return np.add.reduce(weights, axis, keepdims=True)
    rows = np.ascontiguousarray(weights.swapaxes(axis, -1))
    return np.add.reduce(rows, -1, keepdims=True).swapaxes(axis, -1)
