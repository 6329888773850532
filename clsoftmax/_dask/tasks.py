"""What a worker does with a chunk.

Operations are told apart by identity, which pickling loses, so they travel by name.
"""

from typing import Any, NamedTuple

import numpy as np

from .. import _operations as operations
from .._backends.numpy.rows import Along
from .._devices import DeviceSpec
from .._dispatch import dispatch
from .._fitting import check_lengths
from .._masking import masked
from .._transfer import to_numpy

# As cl/ops/peak_and_rest.cl has them.
STATISTIC = np.dtype([("peak", np.float64), ("rest", np.float64)])

_WHOLE = {
    "softmax": operations.SOFTMAX,
    "log_softmax": operations.LOG_SOFTMAX,
    "logsumexp": operations.LOGSUMEXP,
}
_OF_PART = {"softmax": operations.SOFTMAX_OF_PART, "log_softmax": operations.LOG_SOFTMAX_OF_PART}


class RowTasks(NamedTuple):
    """A task takes `x`, `bias`, `mask` and `lengths`, each None or with all the axes."""

    name: str
    axes: tuple[int, ...]
    temperature: float
    biased: bool
    dtype: Any
    device: DeviceSpec

    def whole_rows(self, *chunks: Any, groups: int) -> Any:
        return self._run(_WHOLE[self.name], chunks, {}, groups).astype(self.dtype, copy=False)

    def statistic(self, *chunks: Any) -> Any:
        return _packed(*map(to_numpy, self._run(operations.PEAK_AND_REST, chunks, {})))

    def merged(self, parts: Any) -> Any:
        """One part's weight of 1 is left out of the rest, so that tiny ones survive."""
        peaks, rests, axes = parts["peak"], parts["rest"], self.axes
        peak = peaks.max(axes, keepdims=True)
        at_peak = peaks == peak
        with np.errstate(all="ignore"):
            lowered = (1 + rests) * np.exp(self._along.below_peak(peaks, peak))
        others = np.where(at_peak, rests, lowered).sum(axes, keepdims=True)
        return _packed(peak, (at_peak.sum(axes, keepdims=True) - 1) + others)

    def logsumexp(self, whole: Any) -> Any:
        with np.errstate(all="ignore"):
            result = self._along.as_logit(whole["peak"]) + np.log1p(whole["rest"])
            return result.astype(self.dtype)

    def part_of_rows(self, whole: Any, *chunks: Any) -> Any:
        real = np.float64 if self.dtype == np.float64 else np.float32
        with np.errstate(over="ignore"):
            given = {name: whole[name].astype(real) for name in ("peak", "rest")}
        return self._run(_OF_PART[self.name], chunks, given).astype(self.dtype, copy=False)

    @property
    def _along(self) -> Along:
        return Along(self.temperature, biased=self.biased)

    def _run(
        self, operation: operations.Operation, chunks: Any, given: dict[str, Any], groups: int = 1
    ) -> Any:
        x, bias, mask, lengths = chunks
        operation, arrays = masked(operation, {"x": x, **given}, bias, mask, False, lengths)
        options = self.axes, self.temperature, groups
        return dispatch(operation, arrays, None, self.device, *options, keepdims=True)


def activate(x: Any, activation: str, result_type: Any, device: DeviceSpec) -> Any:
    y = dispatch(operations.activate(activation), {"x": x}, None, device)
    return y.astype(result_type, copy=False)


def checked_lengths(chunk: Any, longest: int) -> Any:
    lengths = to_numpy(chunk)
    check_lengths("lengths", lengths, longest)
    return lengths.astype(np.int64)


def _packed(peak: Any, rest: Any) -> Any:
    packed = np.empty(peak.shape, STATISTIC)
    packed["peak"], packed["rest"] = peak, rest
    return packed
