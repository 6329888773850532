"""Softmax, its relatives and their gradients."""

import math
from typing import Any

import numpy as np

from .._core.operands import OFFSETS, Holds, Operand, Span
from .._core.operation import Operation, extended, register
from .._host.numpy.rows import Rows, Table, total
from .._runtime.arguments import Axis, Causal, options_of
from .._runtime.devices import DeviceSpec
from .._runtime.dispatch import dispatch
from .rows import along_rows
from .statistics import LOG_WEIGHTS, SUM, WEIGHTS, log_weights


def _softmax(rows: Rows, x: Table) -> Any:
    weights = rows.below_max(x, rows.maximum(x))
    np.exp(weights, out=weights)
    weights /= rows.sum("weights", weights)
    return weights


def _softmax_in_its_own_type(x: Any, axis: int, out: Any = None) -> Any:
    with np.errstate(all="ignore"):
        weights = x - np.maximum.reduce(x, axis, keepdims=True)
        np.exp(weights, weights)
        return np.divide(weights, total(weights, axis), weights if out is None else out)


def _log_softmax(rows: Rows, x: Table) -> Any:
    maximum, below, rest = log_weights(rows, x)
    return below - (np.log1p(rest) + (maximum - maximum))  # A +inf makes the row NaN.


def _logsumexp(rows: Rows, x: Table) -> Any:
    maximum, _, rest = log_weights(rows, x)
    return rows.as_logit(maximum) + np.log1p(rest)


def _softmax_backward(rows: Rows, dy: Table, y: Table) -> Any:
    mean_dy = rows.signed_sum(np.where((dy != 0) & (y != 0), dy * y, 0))
    dx = y * (dy - mean_dy)
    return np.where(np.isnan(dx), mean_dy - mean_dy, dx) / rows.temperature


def _log_softmax_backward(rows: Rows, dy: Table, y: Table) -> Any:
    total_dy = rows.signed_sum(dy)
    return (dy - np.where(total_dy == 0, 0, np.exp(y) * total_dy)) / rows.temperature


def _logsumexp_backward(rows: Rows, dy: Table, x: Table) -> Any:
    return np.where(dy == 0, 0, dy * _softmax(rows, x) / rows.temperature)


_X, _DY_AND_Y = Operand("x", holds=Holds.LOGITS), (Operand("dy"), Operand("y"))

SOFTMAX = Operation(
    "softmax", (_X,), _softmax, WEIGHTS, shortcut=_softmax_in_its_own_type, reuses_terms=True
)
LOG_SOFTMAX = Operation("log_softmax", (_X,), _log_softmax, LOG_WEIGHTS, removed=-math.inf)
LOGSUMEXP = Operation("logsumexp", (_X,), _logsumexp, LOG_WEIGHTS, (Operand("out", Span.ROW),))
SOFTMAX_BACKWARD = Operation("softmax_backward", _DY_AND_Y, _softmax_backward, SUM)
LOG_SOFTMAX_BACKWARD = Operation("log_softmax_backward", _DY_AND_Y, _log_softmax_backward, SUM)
LOGSUMEXP_BACKWARD = Operation(
    "logsumexp_backward",
    (Operand("dy", Span.ROW), _X),
    _logsumexp_backward,
    WEIGHTS,
    reuses_terms=True,
)
SEGMENTS, SEGMENTS_BACKWARD = extended(SOFTMAX, OFFSETS), extended(SOFTMAX_BACKWARD, OFFSETS)


def softmax(
    x: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    groups: int = 1,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`exp(x / temperature + bias)`, scaled to sum to 1 along `axis`.

    The result is the same kind of array as `x`, or is `out`, which may be `x`. An array on a
    device runs there; `device` says where host data runs. A -inf gives exactly 0. A NaN, a +inf
    or nothing but -inf makes its row NaN. `groups` cuts the axis into equal consecutive parts,
    each with its own softmax. `temperature` is a number, or an array with a value for each row,
    and `dtype` is the result's type.

    Three options remove positions, which then give 0 whatever they hold. `mask` keeps where it is
    True, `lengths` keeps the first so many of each row, and `causal` keeps the columns
    j <= i + N - M in row i of each M x N matrix. With `causal="lengths"`, as for a padded
    cache, N is the row's length; with `"end"` it is the axis's. True means `"end"`, where that is
    not ambiguous. These options and `bias` broadcast, without a copy.
    """
    options = options_of(axis, device, dtype, groups, causal)
    return along_rows(SOFTMAX, [x], out, options, temperature, bias, mask, lengths)


def log_softmax(
    x: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    groups: int = 1,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The logarithm of `softmax`, accurate also for probabilities close to 0 or to 1."""
    options = options_of(axis, device, dtype, groups, causal)
    return along_rows(LOG_SOFTMAX, [x], out, options, temperature, bias, mask, lengths)


def logsumexp(
    x: Any,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: Any = 1.0,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`log(sum(exp(x / temperature + bias)))` along `axis`, without overflow.

    A row that is empty or all -inf gives -inf, one with a +inf gives +inf, and one with a NaN
    gives NaN.
    """
    options = options_of(axis, device, dtype, causal=causal, keepdims=keepdims)
    return along_rows(LOGSUMEXP, [x], out, options, temperature, bias, mask, lengths)


def softmax_backward(
    dy: Any,
    y: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    groups: int = 1,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = softmax(x)` and the gradient `dy` for `y`.

    With `accumulate`, it is added to `out`.
    """
    options = options_of(axis, device, dtype, groups, causal, accumulate=accumulate)
    return along_rows(SOFTMAX_BACKWARD, [dy, y], out, options, temperature, None, mask, lengths)


def log_softmax_backward(
    dy: Any,
    y: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    groups: int = 1,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = log_softmax(x)` and the gradient `dy` for `y`.

    With `accumulate`, it is added to `out`.
    """
    options = options_of(axis, device, dtype, groups, causal, accumulate=accumulate)
    return along_rows(LOG_SOFTMAX_BACKWARD, [dy, y], out, options, temperature, None, mask, lengths)


def logsumexp_backward(
    dy: Any,
    x: Any,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: Any = 1.0,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `x` and the gradient `dy` for `logsumexp(x)`.

    `dy` has the shape that `logsumexp` gives for the same `axis` and `keepdims`. With
    `accumulate`, the gradient is added to `out`.
    """
    options = options_of(axis, device, dtype, 1, causal, keepdims, accumulate)
    return along_rows(LOGSUMEXP_BACKWARD, [dy, x], out, options, temperature, bias, mask, lengths)


def segment_softmax(
    x: Any,
    offsets: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """A softmax over each segment `offsets[i]:offsets[i + 1]` of `axis`.

    `offsets` runs from 0 to the axis's length and never decreases. Bad offsets are a ValueError
    on the host. On `x`'s device, they give NaN wherever no good segment lies.
    """
    return dispatch(SEGMENTS, [x, offsets], out, options_of(axis, device, dtype), temperature)


def segment_softmax_backward(
    dy: Any,
    y: Any,
    offsets: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = segment_softmax(x, offsets)` and the gradient `dy` for `y`.

    With `accumulate`, it is added to `out`.
    """
    options = options_of(axis, device, dtype, accumulate=accumulate)
    return dispatch(SEGMENTS_BACKWARD, [dy, y, offsets], out, options, temperature)


register(softmax, softmax_backward, SOFTMAX, SOFTMAX_BACKWARD)
register(log_softmax, log_softmax_backward, LOG_SOFTMAX, LOG_SOFTMAX_BACKWARD)
register(logsumexp, logsumexp_backward, LOGSUMEXP, LOGSUMEXP_BACKWARD)
register(segment_softmax, segment_softmax_backward, SEGMENTS, SEGMENTS_BACKWARD)
