"""What a backend is asked to do."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ._operations import Operation


class Call(NamedTuple):
    """An operation, views of its operands, and its checked options.

    The operands are all on the host or all on one device. `axes` are sorted and not negative.
    `offsets` is a view of the starts of the segments into which the one axis is cut.
    """

    operation: Operation
    inputs: list[Any]
    outputs: list[Any]
    axes: tuple[int, ...]
    temperature: float
    accumulate: bool
    offsets: Any = None

    @property
    def shape(self) -> tuple[int, ...]:
        shape: tuple[int, ...] = self.inputs[self.operation.lead].shape
        return shape

    def viewed(self, change: Callable[[Any], Any]) -> "Call":
        """The same call on another view of each operand."""
        inputs, outputs = [*map(change, self.inputs)], [*map(change, self.outputs)]
        return self._replace(inputs=inputs, outputs=outputs)
