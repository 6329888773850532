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
from .._operations import Operation
from .._statistics import merged
from .._transfer import to_numpy

Arrays = dict[str, Any]

_OPERATIONS = {
    "softmax": operations.SOFTMAX,
    "log_softmax": operations.LOG_SOFTMAX,
    "logsumexp": operations.LOGSUMEXP,
}


class RowTasks(NamedTuple):
    """A task takes `x`, `bias`, `mask` and `lengths`, each None or with all the axes."""

    name: str
    axes: tuple[int, ...]
    temperature: float
    biased: bool
    dtype: Any
    device: DeviceSpec

    @property
    def record(self) -> Any:
        """The type of a row's statistic."""
        real = np.float64 if self.dtype == np.float64 else np.float32
        return _OPERATIONS[self.name].statistic.record(real)

    def whole_rows(self, *chunks: Any, groups: int) -> Any:
        return self._run(*self._masked(*chunks), groups).astype(self.dtype, copy=False)

    def statistic(self, *chunks: Any) -> Any:
        operation, arrays = self._masked(*chunks)
        fields = self._run(operations.gathering(operation), arrays)
        return np.rec.fromarrays([*map(to_numpy, fields)], self.record).view(np.ndarray)

    def merged(self, parts: Any) -> Any:
        return merged(parts, self.axes, self._along.below_peak)

    def logsumexp(self, whole: Any) -> Any:
        peak, at_peak, rest = (whole[name].astype(np.float64) for name in self.record.names)
        with np.errstate(all="ignore"):
            return (self._along.as_logit(peak) + np.log1p((at_peak - 1) + rest)).astype(self.dtype)

    def part_of_rows(self, whole: Any, *chunks: Any) -> Any:
        operation, arrays = self._masked(*chunks)
        arrays |= {name: whole[name] for name in self.record.names}
        return self._run(operations.finishing(operation), arrays).astype(self.dtype, copy=False)

    @property
    def _along(self) -> Along:
        return Along(self.temperature, biased=self.biased)

    def _masked(self, x: Any, bias: Any, mask: Any, lengths: Any) -> tuple[Operation, Arrays]:
        return masked(_OPERATIONS[self.name], {"x": x}, bias, mask, False, lengths)

    def _run(self, operation: Operation, arrays: Arrays, groups: int = 1) -> Any:
        options = self.axes, self.temperature, groups
        return dispatch(operation, arrays, None, self.device, *options, keepdims=True)


def activate(x: Any, activation: str, result_type: Any, device: DeviceSpec) -> Any:
    y = dispatch(operations.activate(activation), {"x": x}, None, device)
    return y.astype(result_type, copy=False)


def checked_lengths(chunk: Any, longest: int) -> Any:
    lengths = to_numpy(chunk)
    check_lengths("lengths", lengths, longest)
    return lengths.astype(np.int64)
