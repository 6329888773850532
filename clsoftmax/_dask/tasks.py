"""What a worker does with a chunk."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._core.operands import BIAS, LENGTHS, Operand
from .._core.operation import OPERATIONS, Operation, extended, finishing, gathering
from .._host.numpy.rows import Rows
from .._runtime.arguments import options_of
from .._runtime.devices import DeviceSpec
from .._runtime.dispatch import dispatch
from .._runtime.transfer import to_numpy
from .._runtime.values import check_lengths


class RowTasks(NamedTuple):
    """A task takes a chunk of each input, with all the axes.

    Operations are told apart by identity, which pickling loses, so they travel by name.
    """

    name: str
    added: tuple[Operand, ...]
    changes: dict[str, Any]
    axes: tuple[int, ...]
    temperature: float
    parameters: tuple[float, ...]
    device: DeviceSpec
    dtype: str | None  # What the caller asked for.
    real: Any
    result: Any

    @property
    def operation(self) -> Operation:
        return extended(OPERATIONS[self.name], *self.added, **self.changes)

    @property
    def record(self) -> Any:
        """The type of a row's statistic."""
        return self.operation.statistic.record(self.real)

    def whole_rows(self, groups: int, *chunks: Any) -> Any:
        return _stored(self._run(self.operation, chunks, groups), self.result)

    def statistic(self, *chunks: Any) -> Any:
        wide = self._replace(dtype=self.dtype if self.dtype == "float64" else None)
        return _stored(wide._run(gathering(self.operation), chunks), self.record)

    def merged(self, partials: Any, temperatures: Any = None) -> Any:
        own = self.temperature if temperatures is None else temperatures.astype(np.float64)
        return Rows(self.operation, own).merged(partials, self.axes)

    def chunk_of_rows(self, whole: Any, *chunks: Any) -> Any:
        fields = [whole[name] for name in self.record.names]
        return _stored(self._run(finishing(self.operation), [*chunks, *fields]), self.result)

    def of_statistic(self, whole: Any, *options: Any) -> Any:
        """A result for each row needs no logits, so a column of zeros stands in for them."""
        added = (*[each for each in self.added if each == BIAS], *filter(is_option, self.added))
        on_numpy = self._replace(added=added, device="numpy")
        zeros = [np.zeros(whole.shape, self.real)] * (len(on_numpy.operation.inputs) - len(options))
        return on_numpy.chunk_of_rows(whole, *zeros, *options)

    def _run(self, operation: Operation, arrays: Any, groups: int = 1) -> Any:
        options = options_of(self.axes, self.device, self.dtype, groups, keepdims=True)
        return dispatch(operation, [*arrays], None, options, self.temperature, self.parameters)


def _stored(results: Any, dtype: Any) -> Any:
    if dtype.names:
        return np.rec.fromarrays([*map(to_numpy, results)], dtype).view(np.ndarray)
    return results.astype(dtype, copy=False)


def is_option(operand: Operand) -> bool:
    """Whether a row's summary depends on it, and not only through the statistic."""
    return operand.per_row and operand != LENGTHS


class ElementTask(NamedTuple):
    """It takes a chunk of each input, and gives a list with a chunk of each output."""

    declare: Callable[[], Operation]
    parameters: tuple[float, ...]
    device: DeviceSpec
    dtype: str | None

    def __call__(self, *chunks: Any) -> list[Any]:
        options = options_of(None, self.device, self.dtype, keepdims=True)
        results = dispatch(self.declare(), [*chunks], None, options, 1.0, self.parameters)
        return results if isinstance(results, list) else [results]


def picked(place: int, dtype: Any, results: list[Any]) -> Any:
    """A worker's device may lack float64."""
    return results[place].astype(dtype, copy=False)


def checked_lengths(chunk: Any, longest: int) -> Any:
    lengths = to_numpy(chunk)
    check_lengths(lengths, longest)
    return lengths.astype(np.int64)
