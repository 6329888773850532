"""The row operations, on tables of float64."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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


def peak_and_rest(along: Along, x: Rows) -> tuple[Rows, Rows]:
    """The rest is the sum of the weights without the peak's 1, which would swamp tiny ones."""
    peak = along.peak(x)
    at_peak = x == peak
    weights = np.exp(along.below_peak(x, peak))
    weights[at_peak] = 0
    return peak, (along.total(at_peak) - 1) + along.total(weights)


def _softmax(along: Along, x: Rows) -> Any:
    weights = along.below_peak(x, along.peak(x))
    np.exp(weights, out=weights)
    weights /= along.total(weights)
    return weights


def _log_softmax(along: Along, x: Rows) -> Any:
    return _log_softmax_of_part(along, x, *peak_and_rest(along, x))


def _softmax_of_part(along: Along, x: Rows, peak: Rows, rest: Rows) -> Any:
    return np.exp(along.below_peak(x, peak)) / (1 + rest + (peak - peak))


def _log_softmax_of_part(along: Along, x: Rows, peak: Rows, rest: Rows) -> Any:
    log_sum = np.log1p(rest) + (peak - peak)  # A +inf makes the row NaN.
    return along.below_peak(x, peak) - log_sum


def _logsumexp(along: Along, x: Rows) -> Any:
    peak, rest = peak_and_rest(along, x)
    return along.as_logit(peak) + np.log1p(rest)


def _softmax_backward(along: Along, dy: Rows, y: Rows) -> Any:
    return y * (dy - along.signed_total(dy * y)) / along.temperature


def _log_softmax_backward(along: Along, dy: Rows, y: Rows) -> Any:
    return (dy - np.exp(y) * along.signed_total(dy)) / along.temperature


def _logsumexp_backward(along: Along, dy: Rows, x: Rows) -> Any:
    return dy * _softmax(along, x) / along.temperature


def _normalize(along: Along, x: Rows) -> Any:
    sums = along.signed_total(x)
    return x / sums, sums


def _normalize_backward(along: Along, dy: Rows, y: Rows, sums: Rows) -> Any:
    return (dy - along.signed_total(dy * y)) / sums


def _unused_slots(along: Along, **inputs: Rows) -> Any:
    first, *_ = inputs.values()
    return np.full_like(first, np.nan), np.zeros(len(first))


FORMULAS: dict[str, Callable[..., Any]] = {
    "softmax": _softmax,
    "log_softmax": _log_softmax,
    "logsumexp": _logsumexp,
    "peak_and_rest": peak_and_rest,
    "softmax_of_part": _softmax_of_part,
    "log_softmax_of_part": _log_softmax_of_part,
    "softmax_backward": _softmax_backward,
    "log_softmax_backward": _log_softmax_backward,
    "logsumexp_backward": _logsumexp_backward,
    "normalize": _normalize,
    "normalize_backward": _normalize_backward,
    "unused_slots": _unused_slots,
}
