"""The commonest small call, in the input's own type and with the fewest calls of NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._arrays.host import HostView
from ..._operations import SOFTMAX, Operation
from .sums import total

_TYPES = np.dtype(np.float32), np.dtype(np.float64)


def is_plain_softmax(
    operation: Operation, x: HostView, axes: tuple[int, ...], temperature: float
) -> bool:
    plain = operation is SOFTMAX and len(axes) == 1 and temperature == 1
    return plain and x.data.dtype in _TYPES and x.data.size > 0


def plain_softmax(x: NDArray[Any], axis: int, out: NDArray[Any] | None = None) -> Any:
    with np.errstate(all="ignore"):
        weights = x - np.maximum.reduce(x, axis, keepdims=True)
        np.exp(weights, weights)
        return np.divide(weights, total(weights, axis), weights if out is None else out)
