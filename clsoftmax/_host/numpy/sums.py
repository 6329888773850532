"""Sums whose errors do not grow with their length, at close to the cost of NumPy's own."""

from functools import lru_cache
from itertools import groupby
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._core.views import Axes, Shape, Strides

_MOST_SUMMED_IN_TURN = 16
_LEAST_FOLDED_TERMS, _MIN_FOLDED_VALUES = 8, 2**12
_MOST_SUMMED_PAIRWISE = 8192  # NumPy 2.2 and older add blocks of this size one after another.


class _Joined(NamedTuple):
    """An array's axes in the order of memory, where summed neighbours are one."""

    order: list[int]
    lengths: list[int]
    summed: list[int]  # Which of those lengths.
    result_shape: list[int]  # Still in that order.
    order_back: list[int]


def total(terms: NDArray[Any], axes: Axes) -> Any:
    """As `terms.sum(axes, keepdims=True)`."""
    if len(axes) == 1:
        return _total_along(terms, axes[0])
    if not (joined := _joined(terms.shape, terms.strides, axes, terms.flags.forc)):
        return np.add.reduce(terms, axes, keepdims=True)
    terms = terms.transpose(joined.order).reshape(joined.lengths)
    for axis in joined.summed:
        terms = _total_along(terms, axis)
    return terms.reshape(joined.result_shape).transpose(joined.order_back)


@lru_cache(maxsize=256)
def _joined(shape: Shape, strides: Strides, axes: Axes, is_dense: bool) -> _Joined | None:
    """None where NumPy's own sum is as good."""
    order = sorted(range(len(shape)), key=lambda axis: -abs(strides[axis]))
    runs = groupby((axis for axis in order if shape[axis] != 1), key=axes.__contains__)
    lengths, summed = list[int](), list[int]()
    for is_summed, run in runs:
        if is_summed:
            summed.append(len(lengths))
        lengths.append(prod([shape[axis] for axis in run]))
    is_pairwise = is_dense and summed == [len(lengths) - 1]
    most = _MOST_SUMMED_PAIRWISE if is_pairwise else _MOST_SUMMED_IN_TURN
    if prod([shape[axis] for axis in axes]) <= most:
        return None
    result_shape = [1 if axis in axes else shape[axis] for axis in order]
    order_back = [*map(order.index, range(len(shape)))]
    return _Joined(order, lengths, summed, result_shape, order_back)


def _total_along(terms: NDArray[Any], axis: int) -> Any:
    length = terms.shape[axis]
    # NumPy sums pairwise only along the axis whose values are adjacent.
    if length > _MOST_SUMMED_IN_TURN and abs(terms.strides[axis]) > terms.itemsize:
        if terms.size >= _MIN_FOLDED_VALUES:
            return _total_along(_folded(terms.swapaxes(0, axis)), 0).swapaxes(0, axis)
        if terms.dtype == np.float32:
            return np.add.reduce(terms, axis, np.float64, keepdims=True).astype(np.float32)
        return _total_along(terms.swapaxes(axis, -1).copy(), terms.ndim - 1).swapaxes(axis, -1)
    if length > _MOST_SUMMED_PAIRWISE:
        starts = np.arange(0, length, _MOST_SUMMED_PAIRWISE)
        return _total_along(np.add.reduceat(terms, starts, axis), axis)
    return np.add.reduce(terms, axis, keepdims=True)


def _folded(terms: NDArray[Any]) -> Any:
    """A few terms at a time are added along axis 0, which leaves less to be summed with care."""
    parts = len(terms) // _LEAST_FOLDED_TERMS
    each, left_over = divmod(len(terms), parts)
    sums = np.add.reduce(terms[left_over:].reshape(each, parts, *terms.shape[1:]))
    if left_over:
        sums[:left_over] += terms[:left_over]
    return sums
