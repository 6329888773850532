"""The row operations, on tables of float64."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._statistics import scale_for
from .sums import total

Rows = NDArray[np.float64]

_LOWEST = np.finfo(np.float64).min


class Along(NamedTuple):
    """Reduces each row, or each segment of it, to something that broadcasts against the rows."""

    temperature: float = 1.0
    offsets: NDArray[np.int64] | None = None
    biased: bool = False  # Then `x` has been divided by the temperature already.

    def as_logit(self, x: Rows) -> Rows:
        return x if self.biased else x / self.temperature

    def peak(self, x: Rows) -> Any:
        return self._reduce(np.maximum, x, _LOWEST)

    def total(self, x: NDArray[Any]) -> Any:
        return total(x, 1) if self.offsets is None else self._reduce(np.add, x, 0)

    def signed_total(self, x: Rows) -> Any:
        """In extended precision where there is any, since the terms may cancel."""
        return self._reduce(np.add, x, 0, np.longdouble).astype(np.float64)

    def scaled_total(self, x: Rows) -> tuple[Any, Any]:
        """`signed_total` times a scale that keeps it from overflowing, and that scale."""
        sums = self.signed_total(x)
        if np.isfinite(sums).all():
            return sums, 1.0
        scale = np.where(np.isfinite(sums), 1.0, scale_for(np.inf))
        return self.signed_total(x * scale), scale

    def below_peak(self, x: Rows, peak: Rows) -> Any:
        if self.biased or self.temperature == 1:
            return x - peak
        if self.temperature > 1:  # x - peak may overflow where the quotient does not.
            return (x / 2 - peak / 2) / (self.temperature / 2)
        return (x - peak) / self.temperature

    def _reduce(self, function: np.ufunc, x: NDArray[Any], initial: Any, dtype: Any = None) -> Any:
        if self.offsets is None:
            return function.reduce(x, 1, dtype, keepdims=True, initial=initial)
        sizes = np.diff(self.offsets)
        starts = self.offsets[:-1][sizes > 0]  # reduceat has no empty segments.
        return function(function.reduceat(x, starts, 1, dtype), initial).repeat(sizes[sizes > 0], 1)


def finite_or_nan(sums: Any) -> Any:
    """For a divisor. If it has overflowed, it must not turn its quotients into zeros."""
    return np.where(np.isinf(sums), np.nan, sums)


def _weights(along: Along, x: Rows) -> tuple[Rows, Rows]:
    peak = along.peak(x)
    return peak, along.total(np.exp(along.below_peak(x, peak)))


def _log_weights(along: Along, x: Rows) -> tuple[Rows, Rows, Rows]:
    """Values at the peak are counted apart, since their weight of 1 would swamp tiny ones."""
    peak = along.peak(x)
    at_peak = x == peak
    weights = np.exp(along.below_peak(x, peak))
    weights[at_peak] = 0
    return peak, along.total(at_peak), along.total(weights)


def peak_and_rest(along: Along, x: Rows) -> tuple[Rows, Rows]:
    """The rest is the sum of the weights less 1."""
    peak, at_peak, rest = _log_weights(along, x)
    return peak, (at_peak - 1) + rest


def _softmax(along: Along, x: Rows) -> Any:
    weights = along.below_peak(x, along.peak(x))
    np.exp(weights, out=weights)
    weights /= along.total(weights)
    return weights


def _log_softmax(along: Along, x: Rows) -> Any:
    return _finish_log_softmax(along, x, *_log_weights(along, x))


def _finish_softmax(along: Along, x: Rows, peak: Rows, weights: Rows) -> Any:
    return np.exp(along.below_peak(x, peak)) / weights


def _finish_log_softmax(along: Along, x: Rows, peak: Rows, at_peak: Rows, rest: Rows) -> Any:
    log_sum = np.log1p((at_peak - 1) + rest) + (peak - peak)  # A +inf makes the row NaN.
    return along.below_peak(x, peak) - log_sum


def _logsumexp(along: Along, x: Rows) -> Any:
    return _finish_logsumexp(along, x, *_log_weights(along, x))


def _finish_logsumexp(along: Along, x: Rows, peak: Rows, at_peak: Rows, rest: Rows) -> Any:
    return along.as_logit(peak) + np.log1p((at_peak - 1) + rest)


def _softmax_backward(along: Along, dy: Rows, y: Rows) -> Any:
    mean_dy = along.signed_total(np.where((dy != 0) & (y != 0), dy * y, 0))
    dx = y * (dy - mean_dy)
    return np.where(np.isnan(dx), mean_dy - mean_dy, dx) / along.temperature


def _log_softmax_backward(along: Along, dy: Rows, y: Rows) -> Any:
    total_dy = along.signed_total(dy)
    return (dy - np.where(total_dy == 0, 0, np.exp(y) * total_dy)) / along.temperature


def _logsumexp_backward(along: Along, dy: Rows, x: Rows) -> Any:
    return np.where(dy == 0, 0, dy * _softmax(along, x) / along.temperature)


def _normalize(along: Along, x: Rows) -> Any:
    return _normalized(x, *along.scaled_total(x))


def _normalized(x: Rows, scaled_sums: Rows, scale: Any) -> Any:
    return (x * scale if np.ndim(scale) else x) / scaled_sums, scaled_sums / scale


def _sum(along: Along, x: Rows) -> tuple[Rows, Rows, Rows]:
    """In two parts, which keep its digits where they are stored as float32."""
    peak = along.peak(np.abs(x))
    sums = along.signed_total(x * scale_for(peak))
    fraction, exponent = np.frexp(sums)
    rounded = np.ldexp(np.trunc(fraction * 2**24), exponent - 24)
    return peak, rounded, sums - rounded


def _finish_normalize(along: Along, x: Rows, peak: Rows, rounded: Rows, lost: Rows) -> Any:
    return _normalized(x, rounded + lost, scale_for(peak))


def _normalize_backward(along: Along, dy: Rows, y: Rows, sums: Rows) -> Any:
    return (dy - along.signed_total(dy * y)) / finite_or_nan(sums)


def _unused_slots(along: Along, **inputs: Rows) -> Any:
    first, *_ = inputs.values()
    return np.full_like(first, np.nan), np.zeros(len(first))


FORMULAS: dict[str, Callable[..., Any]] = {
    "softmax": _softmax,
    "log_softmax": _log_softmax,
    "logsumexp": _logsumexp,
    "softmax_backward": _softmax_backward,
    "log_softmax_backward": _log_softmax_backward,
    "logsumexp_backward": _logsumexp_backward,
    "normalize": _normalize,
    "normalize_backward": _normalize_backward,
    "unused_slots": _unused_slots,
}

# The operations that Dask and the command have. The others take their rows whole.
STAGES: dict[tuple[str, str], Callable[..., Any]] = {
    ("softmax", "gathering"): _weights,
    ("log_softmax", "gathering"): _log_weights,
    ("logsumexp", "gathering"): _log_weights,
    ("normalize", "gathering"): _sum,
    ("softmax", "finishing"): _finish_softmax,
    ("log_softmax", "finishing"): _finish_log_softmax,
    ("logsumexp", "finishing"): _finish_logsumexp,
    ("normalize", "finishing"): _finish_normalize,
}
