"""Sums whose error does not grow with their length."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_SUMMED_IN_TURN = 16
_MOST_SUMMED_PAIRWISE = 8192  # NumPy 2.2 and older add blocks of this size one after another.


def total(terms: NDArray[Any], axis: int) -> Any:
    """It keeps the axis."""
    length = terms.shape[axis]
    if length > _MOST_SUMMED_IN_TURN and terms.strides[axis] > terms.itemsize:
        # NumPy sums pairwise only along the axis whose values are adjacent.
        return total(terms.swapaxes(axis, -1).copy(), -1).swapaxes(axis, -1)
    if length > _MOST_SUMMED_PAIRWISE:
        starts = np.arange(0, length, _MOST_SUMMED_PAIRWISE)
        return total(np.add.reduceat(terms, starts, axis), axis)
    return np.add.reduce(terms, axis, keepdims=True)
