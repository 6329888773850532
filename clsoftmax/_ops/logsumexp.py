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
from .signed_weights import SIGNED_WEIGHTS, signed_log, signed_sum
from .softmax import SOFTMAX
from .statistics import LOG_WEIGHTS, WEIGHTS, beside_sink, log_weights, sink_height


def _logsumexp(rows: Rows, x: Table, sink: Any = -np.inf) -> Any:
    maximum, _, rest = log_weights(rows, x)
    height = sink_height(sink, top := rows.as_logit(maximum), rest == -1)
    return np.where(height > 0, sink, top) + beside_sink(height, rest)


def _logsumexp_backward(rows: Rows, dy: Table, x: Table, sink: Any = None) -> Any:
    return np.where(dy == 0, 0, dy * SOFTMAX.formula(rows, x, sink) / rows.temperature)


def _with_sign(rows: Rows, x: Table, b: Table, sink: Any = None) -> tuple[Any, Any]:
    top, lift, at_top, rest, _ = signed_sum(rows, x, b, sink)
    log_size, sign = signed_log(at_top, rest)
    return np.where(sign == 0, -np.inf, top + (lift + log_size)), sign


def _weighted(rows: Rows, x: Table, b: Table, sink: Any = None) -> Any:
    magnitude, sign = _with_sign(rows, x, b, sink)
    return np.where(sign < 0, np.nan, magnitude)


def _weighted_backward(rows: Rows, dy: Table, x: Table, b: Table, sink: Any = None) -> Any:
    _, _, at_top, rest, roots = signed_sum(rows, x, b, sink)
    # The roots do most of the dividing, or the terms of a tiny sum would underflow.
    scale = np.ldexp(1.0, -np.frexp(total := finite_or_nan(at_top + rest))[1] // 2)
    roots *= scale
    shares = b * roots * roots / (total * scale * scale)
    return np.where(dy == 0, 0, dy * shares / rows.temperature)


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
WEIGHTED_BACKWARD = Operation(
    "weighted_logsumexp_backward",
    (_DY, _X, COEFFICIENTS),
    _weighted_backward,
    SIGNED_WEIGHTS,
    is_gradient=True,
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
