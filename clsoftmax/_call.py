"""What a backend is asked to do."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._operations import Operation


class LossSettings(NamedTuple):
    classes: int
    ignore_index: int
    label_smoothing: float
    z_loss: float
    scale: float = 1.0  # Of a gradient, or of a total.


class Ramp(NamedTuple):
    """An integer for each row that takes no memory, since it changes evenly along each axis."""

    name: str
    start: int
    steps: tuple[int, ...]

    def values(self, shape: tuple[int, ...]) -> Any:
        """They broadcast to `shape`."""
        rises = (step * numbers_along(shape, axis) for axis, step in enumerate(self.steps) if step)
        return sum(rises, self.start)


def numbers_along(shape: tuple[int, ...], axis: int) -> Any:
    return np.arange(shape[axis]).reshape([n if i == axis else 1 for i, n in enumerate(shape)])


class Call(NamedTuple):
    """An operation, views of its operands, and its checked options.

    `axes` are sorted and not negative. An operand that broadcasts has the call's rank, and an
    extent of 1 where it repeats. `offsets` is a view of the starts of the segments into which the
    one axis is cut. The ramp "diagonal" is how many columns `causal` keeps, "lag" how many it
    takes off a row's length, and "skipped" how many come before a group or a part of a row.
    """

    operation: Operation
    inputs: list[Any]
    outputs: list[Any]
    axes: tuple[int, ...]
    temperature: float
    accumulate: bool
    ramps: tuple[Ramp, ...] = ()
    loss: LossSettings | None = None
    offsets: Any = None

    @property
    def shape(self) -> tuple[int, ...]:
        shape: tuple[int, ...] = self.inputs[self.operation.lead].shape
        return shape

    def viewed(self, change: Callable[[Any], Any]) -> "Call":
        """The same call on another view of each operand."""
        return self.with_views([*map(change, self.views)])

    def sliced(self, axis: int, start: int, stop: int) -> "Call":
        """Some rows, or a part of each. Every operand but a table must have the call's rank."""
        views = [
            view
            if operand.is_table or view.shape[axis] < self.shape[axis]
            else view.sliced(axis, start, min(stop, self.shape[axis]))
            for operand, view in zip(self.operation.operands, self.views, strict=True)
        ]
        ramps = [ramp._replace(start=ramp.start + start * ramp.steps[axis]) for ramp in self.ramps]
        if axis in self.axes:
            ramps = [r._replace(start=r.start + start) if r.name == "skipped" else r for r in ramps]
        return self.with_views(views)._replace(ramps=tuple(ramps))

    @property
    def views(self) -> list[Any]:
        return self.inputs + self.outputs

    def with_views(self, views: list[Any]) -> "Call":
        return self._replace(inputs=views[: len(self.inputs)], outputs=views[len(self.inputs) :])
