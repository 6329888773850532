"""The KL divergence of two softmaxes, and its gradients.

cl/statistics/divergence.cl and their templates in cl/ops/ give the formulas.
"""

from math import factorial
from typing import Any, Literal

import numpy as np

from .._core.docstrings import with_shared_parameters
from .._core.operands import Holds, Operand, Span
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


class _Pair:
    """The weights `w` and `v` of P and Q, their log-ratios `u`, and the sums of those."""

    def __init__(self, rows: Rows, p_logits: Table, q_logits: Table) -> None:
        self._rows, self._logits = rows, (p_logits, q_logits)
        p_maximum, self._q_maximum = rows.maximum(p_logits), rows.maximum(q_logits, "q_maximum")
        u, self.w, self.v = _log_ratios(rows, p_logits, q_logits, p_maximum, self._q_maximum)
        self.u = np.where(self.w > 0, u, np.inf)
        weights, self._q_weights = sums = rows.sum("weights", self.w), rows.sum("q_weights", self.v)
        spoilt = 0 * (weights + self._q_weights)
        self.to_p, self.to_q = (spoilt + np.where(weights == 0, 0, 1 / each) for each in sums)

    def mean_ratio(self) -> tuple[Any, Any]:
        """The mean of `u` under P, and whether P has mass where Q has none."""
        (p_logits, q_logits), drifts = self._logits, self._drifts()
        is_unmatched = (q_logits == -np.inf) & (p_logits > -np.inf)
        drift, far_drifts = self._rows.sum("drift", drifts), drifts / _FAR
        if (overflows := self.u == -np.inf).any():
            far_drifts = np.where(overflows, self.overflowed_drifts(), far_drifts)
        far_drift = self._rows.sum("far_drift", np.where(is_unmatched, np.nan, far_drifts))
        is_usual = np.isfinite(drift) & ~np.isnan(far_drift)
        mean = np.where(is_usual, drift * self.to_p, far_drift * self.to_p * _FAR)
        return mean, np.isnan(far_drift)

    def growth(self) -> Any:
        terms = np.where(np.abs(self.u) < 1, self.w * np.expm1(self.u), self.v - self.w)
        return self._rows.sum("growth", terms) * self.to_p

    def excess(self) -> Any:
        near, far = self.w * _excess_of(self.u), (self.v - self.w) - self._drifts()
        return self._rows.sum("excess", np.where(np.abs(self.u) < 1, near, far)) * self.to_p

    def log_of_sums(self, growth: Any, is_near: Any) -> Any:
        return np.where(is_near, np.log1p(growth), np.log(self._q_weights * self.to_p))

    def overflowed_drifts(self) -> Any:
        """`w * u / _FAR` where `u` has overflowed, and so Q's depth is all of it that counts."""
        half_depths = self._logits[1] / 2 - self._q_maximum / 2
        return self._rows.as_logit(half_depths * (2 / _FAR) * self.w)

    def _drifts(self) -> Any:
        return np.where(self.w > 0, self.w * self.u, 0)


def _kl_divergence(rows: Rows, p_logits: Table, q_logits: Table) -> Any:
    pair = _Pair(rows, p_logits, q_logits)
    (mean, is_infinite), excess = pair.mean_ratio(), pair.excess()
    is_near = np.abs(mean) + excess < 0.5
    log_of_sums = pair.log_of_sums(mean + excess, is_near)
    divergence = np.where(is_near, excess - _excess_of(log_of_sums), log_of_sums - mean)
    return 0 * pair.to_p + np.where(is_infinite, np.inf, np.maximum(divergence, 0))


def _gradient_for_p(rows: Rows, dy: Table, p_logits: Table, q_logits: Table) -> Any:
    pair = _Pair(rows, p_logits, q_logits)
    p, (mean, _) = pair.w * pair.to_p, pair.mean_ratio()
    dx = p * (mean - pair.u)
    if (overflows := pair.u == -np.inf).any():
        dx = np.where(overflows, p * mean - pair.overflowed_drifts() * pair.to_p * _FAR, dx)
    return np.where((p == 0) | (dy == 0), 0, dx * dy / rows.temperature)


def _gradient_for_q(rows: Rows, dy: Table, p_logits: Table, q_logits: Table) -> Any:
    pair = _Pair(rows, p_logits, q_logits)
    p, growth = pair.w * pair.to_p, pair.growth()
    logs = pair.u - pair.log_of_sums(growth, np.abs(growth) < 0.5)
    dx = np.where(np.abs(logs) < 1, p * np.expm1(logs), pair.v * pair.to_q - p)
    return np.where(dy == 0, 0, dx * dy / rows.temperature)


def _rebase(rows: Rows, chunks: Fields, *maxima: Any) -> Fields:
    shift, for_p, for_q = _log_ratios(rows, chunks["maximum"], chunks["q_maximum"], *maxima)
    weights, q_weights = chunks["weights"] * for_p, chunks["q_weights"] * for_q
    sums, is_near = {"weights": weights, "q_weights": q_weights}, (abs(shift) < 1) & (weights > 0)
    if "growth" in chunks:
        near = chunks["growth"] * for_q + np.expm1(shift) * weights
        return sums | {"growth": np.where(is_near, near, q_weights - weights)}
    shrunk, excess = chunks["drift"] * for_p, _excess_of(shift)
    sums["drift"] = np.where(weights > 0, shrunk + shift * weights, 0)
    far = np.where(weights > 0, chunks["far_drift"] * for_p + shift / _FAR * weights, 0)
    sums["far_drift"] = np.where(np.isnan(chunks["far_drift"]), np.nan, far)
    if "excess" in chunks:
        near = chunks["excess"] * for_q + (shift + excess) * shrunk + excess * weights
        sums["excess"] = np.where(is_near, near, (q_weights - weights) - sums["drift"])
    return sums


def _statistic(*more: str) -> Statistic:
    return Statistic(("weights", "q_weights", *more), _rebase, maxima=("maximum", "q_maximum"))


def _gradient(wrt: str, formula: Any, *sums: str) -> Operation:
    name, inputs = f"kl_divergence_backward_{wrt}", (Operand("dy", Span.ROW, Holds.REALS), *_LOGITS)
    return Operation(name, inputs, formula, _statistic(*sums), allows_coarse_exp=True)


_LOGITS = Operand("p_logits", holds=Holds.LOGITS), Operand("q_logits", holds=Holds.LOGITS)
KL_DIVERGENCE = Operation(
    "kl_divergence",
    _LOGITS,
    _kl_divergence,
    _statistic("drift", "far_drift", "excess"),
    (Operand("out", Span.ROW, Holds.REALS),),
    allows_coarse_exp=True,
)
_GRADIENTS = {
    "p": _gradient("p", _gradient_for_p, "drift", "far_drift"),
    "q": _gradient("q", _gradient_for_q, "growth"),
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
