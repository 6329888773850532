"""The logarithm of a sum of exponentials, with coefficients or without, and its gradient."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.docstrings import with_shared_parameters
from .._core.operands import COEFFICIENTS, Holds, Operand, Span
from .._core.operation import Operation, register
from .._host.numpy.rows import Rows, Table, finite_or_nan
from .._runtime.arguments import Axis, Causal, checked_flag, options_of
from .._runtime.devices import DeviceSpec
from .rows import along_rows
from .softmax import SOFTMAX
from .statistics import (
    LOG_WEIGHTS,
    SIGNED_WEIGHTS,
    WEIGHTS,
    beside_sink,
    log_weights,
    signed_log,
    sink_height,
)


def _logsumexp(rows: Rows, x: Table, sink: Any = -np.inf) -> Any:
    maximum, _, rest = log_weights(rows, x)
    height = sink_height(sink, top := rows.as_logit(maximum), rest == -1)
    return np.where(height > 0, sink, top) + beside_sink(height, rest)


def _logsumexp_backward(rows: Rows, dy: Table, x: Table, sink: Any = None) -> Any:
    return np.where(dy == 0, 0, dy * SOFTMAX.formula(rows, x, sink) / rows.temperature)


def _balanced(rows: Rows, x: Table, b: Table) -> tuple[Any, Any]:
    """As in cl/common/coefficients.cl."""
    usual, handed_over = (2.0**42, 54) if rows.real == np.float32 else (2.0**340, 470)
    sizes = np.abs(b)
    is_large, is_small = sizes > usual, (sizes < 1 / usual) & (sizes != 0)
    if not (is_large.any() or is_small.any()):
        return x, b
    step = handed_over / rows.as_logit(np.ones(()))
    moved = (x + np.select([is_large, is_small], [step, -step])).astype(rows.real).astype(x.dtype)
    taken = rows.below_max(moved, x)
    moves = np.abs(taken) < 1.5 * handed_over
    return np.where(moves, moved, x), np.where(moves, b * np.exp(-taken), b)


def _signed_sum(rows: Rows, x: Table, b: Table, sink: Any) -> tuple[Any, Any, Any, Any]:
    """The greatest logit, and measured against it: the terms, and their sum in two parts."""
    x, b = _balanced(rows, x, b)
    maximum = rows.maximum(x)
    terms, is_max = b * np.exp(rows.below_max(x, maximum)), x == maximum
    at_max = rows.sum("at_max", np.where(is_max, b * np.where(x == np.inf, x, 1), 0))
    rest, top = rows.sum("rest", np.where(is_max, 0, terms)), rows.as_logit(maximum)
    if sink is None:
        return top, terms, at_max, rest
    height = sink_height(sink, top, (maximum <= np.finfo(rows.real).min) & (at_max == 0))
    decay, leads = np.exp(-np.abs(height)), height > 0
    rest = np.where(leads, (at_max + rest) * decay, rest + decay)
    scaled = terms * np.where(leads, decay, 1)
    return np.where(leads, sink, top), scaled, np.where(leads, 1, at_max), rest


def _with_sign(rows: Rows, x: Table, b: Table, sink: Any = None) -> tuple[Any, Any]:
    top, _, at_top, rest = _signed_sum(rows, x, b, sink)
    log_size, sign = signed_log(at_top, rest)
    return np.where(sign == 0, -np.inf, top + log_size), sign


def _weighted(rows: Rows, x: Table, b: Table, sink: Any = None) -> Any:
    magnitude, sign = _with_sign(rows, x, b, sink)
    return np.where(sign < 0, np.nan, magnitude)


def _weighted_backward(rows: Rows, dy: Table, x: Table, b: Table, sink: Any = None) -> Any:
    _, terms, at_top, rest = _signed_sum(rows, x, b, sink)
    return np.where(dy == 0, 0, dy * (terms / finite_or_nan(at_top + rest)) / rows.temperature)


_X, _DY = Operand("x", holds=Holds.LOGITS), Operand("dy", Span.ROW)
_OUT, _SIGN = Operand("out", Span.ROW), Operand("sign", Span.ROW)

LOGSUMEXP = Operation("logsumexp", (_X,), _logsumexp, LOG_WEIGHTS, (_OUT,), removed=-math.inf)
LOGSUMEXP_BACKWARD = Operation(
    "logsumexp_backward",
    (_DY, _X),
    _logsumexp_backward,
    WEIGHTS,
    reuses_terms=True,
    is_gradient=True,
)
WEIGHTED = Operation("weighted_logsumexp", (_X, COEFFICIENTS), _weighted, SIGNED_WEIGHTS, (_OUT,))
WITH_SIGN = replace(
    WEIGHTED,
    name="signed_logsumexp",
    formula=_with_sign,
    outputs=(_OUT, _SIGN),
    shares_template=WEIGHTED.name,
)
WEIGHTED_BACKWARD = replace(
    LOGSUMEXP_BACKWARD,
    name="weighted_logsumexp_backward",
    inputs=(_DY, _X, COEFFICIENTS),
    formula=_weighted_backward,
    statistic=SIGNED_WEIGHTS,
    shares_template=LOGSUMEXP_BACKWARD.name,
)


@with_shared_parameters
def logsumexp(
    x: Any,
    axis: Axis = -1,
    *,
    b: Any = None,
    keepdims: bool = False,
    return_sign: bool = False,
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
    """`log(sum(b * exp(x / temperature + bias)))` along `axis`, without overflow.

    Parameters
    ----------
    x : array
        The logits.
    return_sign : bool
        Whether to give the logarithm of the sum's magnitude, and its sign. `out` is then a pair.

    Returns
    -------
    array, or a pair of them
        A value for each row. One that is empty or all -inf gives -inf, one with a +inf gives +inf,
        and one with a NaN gives NaN. So does a negative sum, without `return_sign`. A sign is -1,
        0, 1 or NaN.

    Examples
    --------
    >>> cs.logsumexp([[900.0, 0.0], [900.0, 900.0]]).round(2)
    array([900.  , 900.69])
    >>> cs.logsumexp([[900.0, 900.0]], b=[1, -2], return_sign=True)
    (array([900.]), array([-1.]))
    """
    options = options_of(axis, device, dtype, 1, causal, window, keepdims)
    adjustments = temperature, bias, mask, lengths, softcap, sink
    if return_sign is not False and checked_flag("return_sign", return_sign):
        return (*along_rows(WITH_SIGN, [x, 1 if b is None else b], out, options, *adjustments),)
    if b is None:
        return along_rows(LOGSUMEXP, [x], out, options, *adjustments)
    return along_rows(WEIGHTED, [x, b], out, options, *adjustments)


@with_shared_parameters
def logsumexp_backward(
    dy: Any,
    x: Any,
    axis: Axis = -1,
    *,
    b: Any = None,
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
        `dy * softmax(x) / temperature`, in the shape of `x`. It is 0 at removed positions. With
        `b`, each term's signed share of the sum takes the place of `softmax(x)`.

    Examples
    --------
    >>> cs.logsumexp_backward([1.0, 4.0], np.zeros((2, 2))).round(3)
    array([[0.5, 0.5],
           [2. , 2. ]])
    """
    options = options_of(axis, device, dtype, 1, causal, window, keepdims, accumulate)
    adjustments = temperature, bias, mask, lengths, softcap, sink
    if b is None:
        return along_rows(LOGSUMEXP_BACKWARD, [dy, x], out, options, *adjustments)
    return along_rows(WEIGHTED_BACKWARD, [dy, x, b], out, options, *adjustments)


register(
    logsumexp,
    logsumexp_backward,
    LOGSUMEXP,
    LOGSUMEXP_BACKWARD,
    WEIGHTED,
    WITH_SIGN,
    WEIGHTED_BACKWARD,
)
