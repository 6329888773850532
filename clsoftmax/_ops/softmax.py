"""Softmax, its logarithm and their gradients."""

import math
from typing import Any

import numpy as np

from .._core.docstrings import with_shared_parameters
from .._core.operands import Holds, Operand
from .._core.operation import Operation, extended, register
from .._core.views import Axes
from .._host.numpy.rows import Rows, Table
from .._host.numpy.sums import total
from .._runtime.arguments import Axis, Causal, Options, options_of
from .._runtime.devices import DeviceSpec
from .rows import along_rows
from .statistics import LOG_WEIGHTS, SUM, WEIGHTS, beside_sink, log_weights, sink_height

_MIN_MASKED_LENGTH = 64  # NumPy's masked copy is quick only where the mask is sparse.


def _softmax(rows: Rows, x: Table, sink: Any = None) -> Any:
    weights = rows.below_max(x, maximum := rows.maximum(x))
    np.exp(weights, out=weights)
    sums = rows.sum("weights", weights)
    if sink is not None:
        sums = sums + np.exp(sink_height(sink, rows.as_logit(maximum), sums == 0))
    weights /= sums
    return weights


def _softmax_in_its_own_type(x: Any, axes: Axes, out: Any = None) -> Any:
    with np.errstate(all="ignore"):
        weights = x - np.maximum.reduce(x, axes, keepdims=True)
        np.exp(weights, weights)
        return np.divide(weights, total(weights, axes), weights if out is None else out)


def _log_softmax_in_its_own_type(x: Any, axes: Axes, out: Any = None) -> Any:
    """As in `log_weights`, values at the maximum are counted apart. Few rows have more than one."""
    with np.errstate(all="ignore"):
        below = np.subtract(x, maxima := np.maximum.reduce(x, axes, keepdims=True), out)
        weights, is_top = np.exp(below), below == 0
        if x.size < _MIN_MASKED_LENGTH * maxima.size:
            weights -= is_top
        else:
            np.copyto(weights, 0, where=is_top)
        rest = total(weights, axes)
        if np.count_nonzero(is_top) > np.count_nonzero(rest == rest):  # A NaN row has none.
            rest += np.add.reduce(is_top, axes, keepdims=True) - 1
        return np.subtract(below, np.log1p(rest, rest), below)


def _log_softmax(rows: Rows, x: Table, sink: Any = -np.inf) -> Any:
    maximum, below, rest = log_weights(rows, x)
    height = sink_height(sink, rows.as_logit(maximum), rest == -1)
    log_sum = np.maximum(height, 0) + beside_sink(height, rest)
    return below - (log_sum + (maximum - maximum))  # A +inf makes the row NaN.


def _softmax_backward(rows: Rows, dy: Table, y: Table, x: Any = None) -> Any:
    mean_dy = rows.signed_sum(np.where((dy != 0) & (y != 0), dy * y, 0))
    dx = y * (dy - mean_dy)
    return np.where(np.isnan(dx), mean_dy - mean_dy, dx) / rows.temperature


def _log_softmax_backward(rows: Rows, dy: Table, y: Table, x: Any = None) -> Any:
    total_dy = rows.signed_sum(dy)
    return (dy - np.where(total_dy == 0, 0, np.exp(y) * total_dy)) / rows.temperature


_X, _DY_AND_Y = Operand("x", holds=Holds.LOGITS), (Operand("dy"), Operand("y"))
_X_BESIDE_Y = Operand("x", holds=Holds.REALS)

SOFTMAX = Operation(
    "softmax", (_X,), _softmax, WEIGHTS, shortcut=_softmax_in_its_own_type, reuses_terms=True
)
LOG_SOFTMAX = Operation(
    "log_softmax",
    (_X,),
    _log_softmax,
    LOG_WEIGHTS,
    shortcut=_log_softmax_in_its_own_type,
    removed=-math.inf,
)
SOFTMAX_BACKWARD = Operation(
    "softmax_backward", _DY_AND_Y, _softmax_backward, SUM, is_gradient=True
)
LOG_SOFTMAX_BACKWARD = Operation(
    "log_softmax_backward", _DY_AND_Y, _log_softmax_backward, SUM, is_gradient=True
)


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
