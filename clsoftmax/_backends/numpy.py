"""The NumPy backend. It compiles nothing, so it takes whole calls, and it computes in float64."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.host import HostView
from .._operations import Call

Rows = NDArray[np.float64]

_LOWEST = np.finfo(np.float64).min


def run(call: Call, inputs: Sequence[HostView], out: HostView) -> None:
    shape = inputs[call.operation.lead].shape
    others = [axis for axis in range(len(shape)) if axis not in call.axes]
    rows, length = prod(shape[i] for i in others), prod(shape[i] for i in call.axes)
    order = (*others, *call.axes)

    def columns_last(view: HostView) -> HostView:
        # A per-row operand may lack the axes, and then is in order already.
        return view.transposed(order) if len(view.shape) == len(shape) else view

    with np.errstate(all="ignore"):
        # Contiguous rows, because NumPy sums only those pairwise.
        tables = [
            np.ascontiguousarray(columns_last(view).values(), np.float64).reshape(
                rows, 1 if operand.per_row else length
            )
            for operand, view in zip(call.operation.inputs, inputs, strict=True)
        ]
        out = columns_last(out)
        result = _FORMULAS[call.operation.name](*tables, call.temperature).reshape(out.shape)
        out.assign(result + out.values() if call.accumulate else result)


def _peak(x: Rows) -> Any:
    return x.max(axis=1, keepdims=True, initial=_LOWEST)


def _total(x: Rows) -> Any:
    return x.sum(axis=1, keepdims=True)


def _signed_total(x: Rows) -> Any:
    """In extended precision where there is any, since the terms may cancel."""
    return x.sum(axis=1, keepdims=True, dtype=np.longdouble).astype(np.float64)


def _below_peak(x: Rows, peak: Rows, temperature: float) -> Any:
    if temperature > 1:  # x - peak may overflow where the quotient does not.
        return (x / 2 - peak / 2) / (temperature / 2)
    return x - peak if temperature == 1 else (x - peak) / temperature


def _log_of_weights(x: Rows, peak: Rows, temperature: float) -> Any:
    """Counts values at the peak apart from the rest, so that tiny weights survive."""
    at_peak = x == peak
    rest = np.exp(_below_peak(x, peak, temperature))
    rest[at_peak] = 0
    return np.log1p((at_peak.sum(axis=1, keepdims=True) - 1) + _total(rest))


def _softmax(x: Rows, temperature: float) -> Any:
    weights = _below_peak(x, _peak(x), temperature)
    np.exp(weights, out=weights)
    weights /= _total(weights)
    return weights


def _log_softmax(x: Rows, temperature: float) -> Any:
    peak = _peak(x)
    log_sum = _log_of_weights(x, peak, temperature) + (peak - peak)  # A +inf makes the row NaN.
    return _below_peak(x, peak, temperature) - log_sum


def _logsumexp(x: Rows, temperature: float) -> Any:
    peak = _peak(x)
    return peak / temperature + _log_of_weights(x, peak, temperature)


def _softmax_backward(dy: Rows, y: Rows, temperature: float) -> Any:
    return y * (dy - _signed_total(dy * y)) / temperature


def _log_softmax_backward(dy: Rows, y: Rows, temperature: float) -> Any:
    return (dy - np.exp(y) * _signed_total(dy)) / temperature


def _logsumexp_backward(dy: Rows, x: Rows, temperature: float) -> Any:
    return dy * _softmax(x, temperature) / temperature


_FORMULAS: dict[str, Callable[..., Rows]] = {
    "softmax": _softmax,
    "log_softmax": _log_softmax,
    "logsumexp": _logsumexp,
    "softmax_backward": _softmax_backward,
    "log_softmax_backward": _log_softmax_backward,
    "logsumexp_backward": _logsumexp_backward,
}
