"""Softmax, its relatives and their gradients."""

import math
from typing import Any

import numpy as np

from .._core.docstrings import with_shared_parameters
from .._core.operands import OFFSETS, Holds, Operand, Span
from .._core.operation import Operation, extended, register
from .._host.numpy.rows import Rows, Table, total
from .._runtime.arguments import Axis, Causal, Options, options_of
from .._runtime.devices import DeviceSpec
from .._runtime.dispatch import dispatch
from .rows import along_rows
from .statistics import LOG_WEIGHTS, SUM, WEIGHTS, log_weights


def _softmax(rows: Rows, x: Table, sink: Any = None) -> Any:
    weights = rows.below_max(x, maximum := rows.maximum(x))
    np.exp(weights, out=weights)
    sums = rows.sum("weights", weights)
    if sink is not None:
        sums = sums + np.exp(_height_of(sink, rows.as_logit(maximum), sums == 0))
    weights /= sums
    return weights


def _height_of(sink: Any, top: Table, is_empty: Any) -> Any:
    """Above a row's greatest logit."""
    return np.where(sink == -np.inf, sink, np.where(is_empty, np.inf, sink - top))


def _beside_sink(height: Table, rest: Table) -> Any:
    """The logarithm of the sum, measured against the greater of the sink and the maximum."""
    decay = np.exp(-np.abs(height))
    return np.log1p(np.where(height > 0, (1 + rest) * decay, rest + decay))


def _softmax_in_its_own_type(x: Any, axis: int, out: Any = None) -> Any:
    with np.errstate(all="ignore"):
        weights = x - np.maximum.reduce(x, axis, keepdims=True)
        np.exp(weights, weights)
        return np.divide(weights, total(weights, axis), weights if out is None else out)


def _log_softmax(rows: Rows, x: Table, sink: Any = -np.inf) -> Any:
    maximum, below, rest = log_weights(rows, x)
    height = _height_of(sink, rows.as_logit(maximum), rest == -1)
    log_sum = np.maximum(height, 0) + _beside_sink(height, rest)
    return below - (log_sum + (maximum - maximum))  # A +inf makes the row NaN.


def _logsumexp(rows: Rows, x: Table, sink: Any = -np.inf) -> Any:
    maximum, _, rest = log_weights(rows, x)
    height = _height_of(sink, top := rows.as_logit(maximum), rest == -1)
    return np.where(height > 0, sink, top) + _beside_sink(height, rest)


def _softmax_backward(rows: Rows, dy: Table, y: Table, x: Any = None) -> Any:
    mean_dy = rows.signed_sum(np.where((dy != 0) & (y != 0), dy * y, 0))
    dx = y * (dy - mean_dy)
    return np.where(np.isnan(dx), mean_dy - mean_dy, dx) / rows.temperature


def _log_softmax_backward(rows: Rows, dy: Table, y: Table, x: Any = None) -> Any:
    total_dy = rows.signed_sum(dy)
    return (dy - np.where(total_dy == 0, 0, np.exp(y) * total_dy)) / rows.temperature


def _logsumexp_backward(rows: Rows, dy: Table, x: Table, sink: Any = None) -> Any:
    return np.where(dy == 0, 0, dy * _softmax(rows, x, sink) / rows.temperature)


_X, _DY_AND_Y = Operand("x", holds=Holds.LOGITS), (Operand("dy"), Operand("y"))
_X_BESIDE_Y = Operand("x", holds=Holds.REALS)

SOFTMAX = Operation(
    "softmax", (_X,), _softmax, WEIGHTS, shortcut=_softmax_in_its_own_type, reuses_terms=True
)
LOG_SOFTMAX = Operation("log_softmax", (_X,), _log_softmax, LOG_WEIGHTS, removed=-math.inf)
LOGSUMEXP = Operation("logsumexp", (_X,), _logsumexp, LOG_WEIGHTS, (Operand("out", Span.ROW),))
SOFTMAX_BACKWARD = Operation(
    "softmax_backward", _DY_AND_Y, _softmax_backward, SUM, is_gradient=True
)
LOG_SOFTMAX_BACKWARD = Operation(
    "log_softmax_backward", _DY_AND_Y, _log_softmax_backward, SUM, is_gradient=True
)
LOGSUMEXP_BACKWARD = Operation(
    "logsumexp_backward",
    (Operand("dy", Span.ROW), _X),
    _logsumexp_backward,
    WEIGHTS,
    reuses_terms=True,
    is_gradient=True,
)
SEGMENTS, SEGMENTS_BACKWARD = extended(SOFTMAX, OFFSETS), extended(SOFTMAX_BACKWARD, OFFSETS)


@with_shared_parameters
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
    window: int | None = None,
    softcap: float | None = None,
    sink: Any = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`exp(x / temperature + bias)`, scaled to sum to 1 along `axis`.

    Parameters
    ----------
    x : array
        The logits.

    Returns
    -------
    array
        The probabilities, in the shape of `x`. A -inf or a removed position gives exactly 0. A NaN,
        a +inf or nothing but -inf makes its row NaN.

    Examples
    --------
    >>> cs.softmax([1.0, 2.0, 3.0]).round(3)
    array([0.09 , 0.245, 0.665])
    >>> cs.softmax(np.zeros((2, 2)), causal=True)
    array([[1. , 0. ],
           [0.5, 0.5]])
    """
    options = options_of(axis, device, dtype, groups, causal, window)
    return along_rows(SOFTMAX, [x], out, options, temperature, bias, mask, lengths, softcap, sink)


@with_shared_parameters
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
    window: int | None = None,
    softcap: float | None = None,
    sink: Any = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The logarithm of `softmax`, accurate also for probabilities close to 0 or to 1.

    Parameters
    ----------
    x : array
        The logits.

    Returns
    -------
    array
        The log-probabilities, in the shape of `x`. A -inf or a removed position gives -inf. A NaN,
        a +inf or nothing but -inf makes its row NaN.

    Examples
    --------
    >>> cs.log_softmax([1.0, 2.0, 3.0]).round(3)
    array([-2.408, -1.408, -0.408])
    """
    options = options_of(axis, device, dtype, groups, causal, window)
    return along_rows(
        LOG_SOFTMAX, [x], out, options, temperature, bias, mask, lengths, softcap, sink
    )


@with_shared_parameters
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
    window: int | None = None,
    softcap: float | None = None,
    sink: Any = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`log(sum(exp(x / temperature + bias)))` along `axis`, without overflow.

    Parameters
    ----------
    x : array
        The logits.

    Returns
    -------
    array
        A value for each row. One that is empty or all -inf gives -inf, one with a +inf gives +inf,
        and one with a NaN gives NaN.

    Examples
    --------
    >>> cs.logsumexp([[900.0, 0.0], [900.0, 900.0]]).round(2)
    array([900.  , 900.69])
    """
    options = options_of(axis, device, dtype, 1, causal, window, keepdims)
    return along_rows(LOGSUMEXP, [x], out, options, temperature, bias, mask, lengths, softcap, sink)


@with_shared_parameters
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
    window: int | None = None,
    softcap: float | None = None,
    x: Any = None,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = softmax(x)` and the gradient `dy` for `y`.

    The options must be those of the forward call.

    Parameters
    ----------
    y : array
        The result of `softmax`.
    x : array, optional
        The logits, which only `softcap` needs.

    Returns
    -------
    array
        `y * (dy - sum(dy * y)) / temperature`, in the shape of `y`. No gradient passes through a
        probability of 0, whatever `dy` holds there.

    Examples
    --------
    >>> y = cs.softmax([0.0, 0.0])
    >>> cs.softmax_backward([1.0, 0.0], y).round(3)
    array([ 0.25, -0.25])
    """
    options = options_of(axis, device, dtype, groups, causal, window, accumulate=accumulate)
    return _from_result(
        SOFTMAX_BACKWARD, [dy, y], x, out, options, temperature, mask, lengths, softcap
    )


@with_shared_parameters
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
    window: int | None = None,
    softcap: float | None = None,
    x: Any = None,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = log_softmax(x)` and the gradient `dy` for `y`.

    The options must be those of the forward call.

    Parameters
    ----------
    y : array
        The result of `log_softmax`.
    x : array, optional
        The logits, which only `softcap` needs.

    Returns
    -------
    array
        `(dy - exp(y) * sum(dy)) / temperature`, in the shape of `y`. It is 0 at removed positions.

    Examples
    --------
    >>> y = cs.log_softmax([0.0, 0.0])
    >>> cs.log_softmax_backward([1.0, 0.0], y).round(3)
    array([ 0.5, -0.5])
    """
    options = options_of(axis, device, dtype, groups, causal, window, accumulate=accumulate)
    return _from_result(
        LOG_SOFTMAX_BACKWARD, [dy, y], x, out, options, temperature, mask, lengths, softcap
    )


@with_shared_parameters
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
    window: int | None = None,
    softcap: float | None = None,
    sink: Any = None,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `x` and the gradient `dy` for `logsumexp(x)`.

    The options must be those of the forward call.

    Parameters
    ----------
    x : array
        The logits.

    Returns
    -------
    array
        `dy * softmax(x) / temperature`, in the shape of `x`. It is 0 at removed positions.

    Examples
    --------
    >>> cs.logsumexp_backward([1.0, 4.0], np.zeros((2, 2))).round(3)
    array([[0.5, 0.5],
           [2. , 2. ]])
    """
    options = options_of(axis, device, dtype, 1, causal, window, keepdims, accumulate)
    adjustments = temperature, bias, mask, lengths, softcap, sink
    return along_rows(LOGSUMEXP_BACKWARD, [dy, x], out, options, *adjustments)


@with_shared_parameters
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
    """A softmax over each segment of `axis`. Segments may be empty, and of any mix of sizes.

    Parameters
    ----------
    x : array
        The logits.
    axis : int
        The axis that is cut into segments.

    Returns
    -------
    array
        The probabilities, in the shape of `x`. Those of each segment sum to 1.

    Examples
    --------
    >>> cs.segment_softmax(np.zeros(5), [0, 2, 5]).round(3)
    array([0.5  , 0.5  , 0.333, 0.333, 0.333])
    """
    return dispatch(SEGMENTS, [x, offsets], out, options_of(axis, device, dtype), temperature)


@with_shared_parameters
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

    The options must be those of the forward call.

    Parameters
    ----------
    y : array
        The result of `segment_softmax`.
    axis : int
        The axis that is cut into segments.

    Returns
    -------
    array
        What `softmax_backward` gives for each segment, in the shape of `y`.

    Examples
    --------
    >>> y = cs.segment_softmax(np.zeros(4), [0, 2, 4])
    >>> cs.segment_softmax_backward([1.0, 0.0, 0.0, 2.0], y, [0, 2, 4]).round(3)
    array([ 0.25, -0.25, -0.5 ,  0.5 ])
    """
    options = options_of(axis, device, dtype, accumulate=accumulate)
    return dispatch(SEGMENTS_BACKWARD, [dy, y, offsets], out, options, temperature)


def _from_result(
    operation: Operation,
    arrays: list[Any],
    x: Any,
    out: Any,
    options: Options,
    temperature: Any,
    mask: Any,
    lengths: Any,
    softcap: Any,
) -> Any:
    if softcap is not None:
        if x is None:
            raise TypeError("softcap needs x=, the logits, since y does not tell the cap's slope")
        operation, arrays = extended(operation, _X_BESIDE_Y), [*arrays, x]
    return along_rows(operation, arrays, out, options, temperature, None, mask, lengths, softcap)


register(softmax, softmax_backward, SOFTMAX, SOFTMAX_BACKWARD)
register(log_softmax, log_softmax_backward, LOG_SOFTMAX, LOG_SOFTMAX_BACKWARD)
register(logsumexp, logsumexp_backward, LOGSUMEXP, LOGSUMEXP_BACKWARD)
register(segment_softmax, segment_softmax_backward, SEGMENTS, SEGMENTS_BACKWARD)
