"""The KL divergence of two softmaxes, and its gradients.

cl/statistics/divergence.cl and cl/ops/kl_divergence.cl give the formulas.
"""

from dataclasses import replace
from math import factorial
from typing import Any, Literal

import numpy as np

from .._core.docstrings import with_shared_parameters
from .._core.operands import OUT, Holds, Operand, Span
from .._core.operation import Operation, Statistic, register
from .._host.numpy.rows import Rows, Table
from .._runtime.arguments import Axis, options_of
from .._runtime.devices import DeviceSpec
from .rows import along_rows
from .statistics import Fields

_TAYLOR = [1 / factorial(k) for k in range(18, 1, -1)]
_FAR = 2.0**32


def _excess_of(u: Any) -> Any:
    """`exp(u) - 1 - u`, for u from -1 to 1."""
    return np.polyval(_TAYLOR, u) * u * u


def _log_ratios(rows: Rows, p: Any, q: Any, p_maximum: Any, q_maximum: Any) -> tuple[Any, Any, Any]:
    """Those, and the weights of P and of Q."""
    of_p, of_q = rows.below_max(p, p_maximum), rows.below_max(q, q_maximum)
    offset = rows.below_max(q_maximum, p_maximum)
    ratios = np.where(np.abs(offset) < -of_p, rows.below_max(q, p) - offset, of_q - of_p)
    return ratios, np.exp(of_p), np.exp(of_q)


def _kl_divergence(rows: Rows, p_logits: Table, q_logits: Table, dy: Any = None) -> Any:
    maxima = rows.maximum(p_logits), rows.maximum(q_logits, "q_maximum")
    u, w, v = _log_ratios(rows, p_logits, q_logits, *maxima)
    u = np.where(w > 0, u, np.inf)
    drifts = np.where(w > 0, w * u, 0)
    excesses = np.where(np.abs(u) < 1, w * _excess_of(u), (v - w) - drifts)
    is_unmatched = (q_logits == -np.inf) & (p_logits > -np.inf)
    drift = rows.sum("drift", drifts)
    far_drift = rows.sum("far_drift", np.where(is_unmatched, np.nan, drifts / _FAR))
    is_infinite = np.isnan(far_drift)
    weights, q_weights = rows.sum("weights", w), rows.sum("q_weights", v)

    spoilt = 0 * (weights + q_weights)
    to_p, to_q = (spoilt + np.where(weights == 0, 0, 1 / sums) for sums in (weights, q_weights))
    mean = np.where(np.isfinite(drift), drift * to_p, far_drift * to_p * _FAR)
    excess = rows.sum("excess", excesses) * to_p
    is_near = np.abs(mean) + excess < 0.5
    log_of_sums = np.where(is_near, np.log1p(mean + excess), np.log(q_weights * to_p))
    if dy is None:
        divergence = np.where(is_near, excess - _excess_of(log_of_sums), log_of_sums - mean)
        return spoilt + np.where(is_infinite, np.inf, np.maximum(divergence, 0))

    p, logs = w * to_p, u - log_of_sums
    if rows.operation.name == _GRADIENTS["p"].name:
        dx = np.where(p == 0, 0, p * (np.where(is_infinite, np.nan, mean) - u))
    else:
        dx = np.where(np.abs(logs) < 1, p * np.expm1(logs), v * to_q - p)
    return np.where(dy == 0, 0, dx * dy / rows.temperature)


def _rebase(rows: Rows, chunks: Fields, *maxima: Any) -> Fields:
    shift, for_p, for_q = _log_ratios(rows, chunks["maximum"], chunks["q_maximum"], *maxima)
    weights, q_weights = chunks["weights"] * for_p, chunks["q_weights"] * for_q
    shrunk, excess = chunks["drift"] * for_p, _excess_of(shift)
    drift = np.where(weights > 0, shrunk + shift * weights, 0)
    near = chunks["excess"] * for_q + (shift + excess) * shrunk + excess * weights
    excess = np.where((np.abs(shift) < 1) & (weights > 0), near, (q_weights - weights) - drift)
    far = np.where(weights > 0, chunks["far_drift"] * for_p + shift / _FAR * weights, 0)
    far = np.where(np.isnan(chunks["far_drift"]), np.nan, far)
    return dict(zip(_SUMS, (weights, q_weights, drift, excess, far), strict=True))


_LOGITS = Operand("p_logits", holds=Holds.LOGITS), Operand("q_logits", holds=Holds.LOGITS)
_SUMS = "weights", "q_weights", "drift", "excess", "far_drift"
KL_DIVERGENCE = Operation(
    "kl_divergence",
    _LOGITS,
    _kl_divergence,
    Statistic(_SUMS, _rebase, maxima=("maximum", "q_maximum")),
    (Operand("out", Span.ROW, Holds.REALS),),
    shares_template="kl_divergence",
    allows_coarse_exp=True,
)
_GRADIENTS = {
    wrt: replace(
        KL_DIVERGENCE,
        name=f"kl_divergence_backward_{wrt}",
        inputs=(Operand("dy", Span.ROW, Holds.REALS), *_LOGITS),
        outputs=(OUT,),
    )
    for wrt in ("p", "q")
}


@with_shared_parameters
def kl_divergence(
    p_logits: Any,
    q_logits: Any,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: Any = 1.0,
    mask: Any = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`sum(p * log(p / q))` in nats, where `p` and `q` are `softmax` with the same options.

    It reads both once, and stores neither's probabilities.

    Returns
    -------
    array
        A value for each row, which is float32 for 16-bit logits. It is never negative, exactly 0
        for equal rows, and +inf where Q is -inf and P is not. It is 0 where P has nothing left, and
        NaN where either holds a NaN or a +inf.

    Examples
    --------
    >>> cs.kl_divergence([[0.0, 0.0], [1.0, 3.0]], [[0.0, 1.0], [1.0, 3.0]]).round(3)
    array([0.12, 0.  ])
    """
    options, arrays = options_of(axis, device, dtype, keepdims=keepdims), [p_logits, q_logits]
    return along_rows(KL_DIVERGENCE, arrays, out, options, temperature, None, mask, None)


@with_shared_parameters
def kl_divergence_backward(
    dy: Any,
    p_logits: Any,
    q_logits: Any,
    axis: Axis = -1,
    *,
    wrt: Literal["p", "q"] = "q",
    keepdims: bool = False,
    temperature: Any = 1.0,
    mask: Any = None,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for one of the logits, from the gradient `dy` for `kl_divergence`.

    The options must be those of the forward call.

    Parameters
    ----------
    wrt : "p" or "q"
        Whose gradient to give.

    Returns
    -------
    array
        The gradient, in the logits' shape. It is 0 at removed positions. Where the divergence is
        +inf, Q's is still `dy * (q - p) / temperature`, and P's is NaN.

    Examples
    --------
    >>> cs.kl_divergence_backward([1.0], [[0.0, 0.0]], [[0.0, 1.0]]).round(3)
    array([[-0.231,  0.231]])
    """
    if type(wrt) is not str or wrt not in _GRADIENTS:
        raise ValueError(f'wrt must be "p" or "q", not {wrt!r:.80}')
    options = options_of(axis, device, dtype, keepdims=keepdims, accumulate=accumulate)
    arrays = [dy, p_logits, q_logits]
    return along_rows(_GRADIENTS[wrt], arrays, out, options, temperature, None, mask, None)


register(kl_divergence, kl_divergence_backward, KL_DIVERGENCE, *_GRADIENTS.values())
