"""What formulas in PyTorch's own operations need to know of a call's rows."""

from functools import reduce
from typing import Any

import torch
from torch import Tensor

from .._runtime.arguments import checked_axes
from ._schema import Arguments


class Rows:
    """Whatever has a value for each row broadcasts here to the elements."""

    def __init__(self, elements: Tensor, given: Arguments) -> None:
        self._rank, self._device = elements.ndim, elements.device
        self.axes, self.real = checked_axes(given["axis"], self._rank), real_type(elements)
        self._groups, self._temperature = given.get("groups", 1), given.get("temperature")

    @property
    def temperature(self) -> Any:
        given = self._temperature
        return self.aligned(given).to(self.real) if isinstance(given, Tensor) else given

    def aligned(self, per_row: Tensor) -> Tensor:
        shape = [*per_row.shape]
        if per_row.ndim < self._rank:
            shape = [1] * (self._rank - len(self.axes) - per_row.ndim) + shape
            for axis in self.axes:
                shape.insert(axis, 1)
        return per_row.reshape(shape).to(self._device)

    def along(self, per_column: Tensor) -> Tensor:
        return per_column.reshape(-1, *[1] * (self._rank - 1 - self.axes[0])).to(self._device)

    def sum(self, terms: Tensor) -> Tensor:
        """Each group has its own."""
        if self._groups == 1:
            return terms.sum(self.axes, keepdim=True) if self.axes else terms
        (axis,) = self.axes
        parts = terms.unflatten(axis, (self._groups, terms.shape[axis] // self._groups))
        return parts.sum(axis + 1, keepdim=True).expand_as(parts).reshape(terms.shape)


def real_type(*tensors: Tensor) -> torch.dtype:
    """That of the arithmetic."""
    return reduce(torch.promote_types, [tensor.dtype for tensor in tensors], torch.float32)


def times(factor: Tensor, other: Tensor) -> Tensor:
    """A factor of 0 gives 0, even beside an infinity or a NaN."""
    return factor * other.where((factor != 0) | other.isfinite(), 0)


def label_weights(given: Arguments) -> Tensor:
    """What each of a loss's labels adds to the divisor of the mean."""
    logits, weight = given["logits"], given["weight"]
    labels = given["target"].to(logits.device, torch.int64)
    counted = labels != given["ignore_index"]
    if weight is None:
        return counted.to(real_type(logits))
    classes = labels.clamp(0, weight.shape[0] - 1)
    found = weight.to(logits.device, real_type(logits, weight))[classes]
    return found.where(classes == labels, 1).where(counted, 0)
