"""An operation on views of its operands, as the routes for host arrays cut it up and pass it on."""

from typing import Any, NamedTuple

import numpy as np

from .dtypes import DType
from .operation import Operation
from .views import Axes, Shape, Strides


class AffineIndex(NamedTuple):
    """An integer for each row that takes no memory, since it changes evenly along each axis.

    "limit" is the most columns that a row keeps, "lag" how many `causal` takes off a row's length,
    "window" how many it keeps up to the diagonal, "skipped" how many come before a group or a chunk
    of a row, and "sharer" which of the rows that share a seed it is.
    """

    name: str
    start: int
    steps: Strides

    def values(self, shape: Shape) -> Any:
        """The integers themselves, as an array that broadcasts to `shape`."""
        rises = (step * numbers_along(shape, axis) for axis, step in enumerate(self.steps) if step)
        return sum(rises, self.start)


def numbers_along(shape: Shape, axis: int) -> Any:
    return np.arange(shape[axis]).reshape([n if i == axis else 1 for i, n in enumerate(shape)])


class Call(NamedTuple):
    """Every view but a table's has the call's rank, with an extent of 1 where it repeats."""

    operation: Operation
    inputs: list[Any]
    outputs: list[Any]
    axes: Axes  # Sorted, and not negative.
    affine: tuple[AffineIndex, ...]
    real: DType  # The type of the arithmetic.
    accumulate: bool
    temperature: float
    parameters: tuple[Any, ...]

    @property
    def shape(self) -> Shape:
        shape: Shape = self.inputs[self.operation.lead].shape
        return shape

    @property
    def views(self) -> list[Any]:
        return self.inputs + self.outputs

    def input_named(self, name: str) -> Any:
        pairs = zip(self.operation.inputs, self.inputs, strict=True)
        return next((view for operand, view in pairs if operand.name == name), None)

    def with_views(self, views: list[Any]) -> "Call":
        return self._replace(inputs=views[: len(self.inputs)], outputs=views[len(self.inputs) :])

    def sliced(self, axis: int, start: int, stop: int) -> "Call":
        """Some of the rows, or a chunk of each."""
        extent, affine = self.shape[axis], []
        views = [
            view if each.is_table or view.shape[axis] < extent else view.sliced(axis, start, stop)
            for each, view in zip(self.operation.operands, self.views, strict=True)
        ]
        for index in self.affine:
            step = 1 if index.name == "skipped" and axis in self.axes else index.steps[axis]
            affine.append(index._replace(start=index.start + start * step))
        return self.with_views(views)._replace(affine=tuple(affine))
