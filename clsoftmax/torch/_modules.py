"""The functions as layers of a model."""

from typing import Any

import torch
from torch import Tensor, nn

from .._ops.activations.value import as_activation
from ._functions import DIFFERENTIABLE


class _AlongRows(nn.Module):  # type: ignore[misc]
    def __init__(self, dim: int | tuple[int, ...] = -1) -> None:
        super().__init__()
        if dim is None:  # To PyTorch's module that means a guess, and to ours every axis.
            raise TypeError("dim must be an int or a tuple of ints, not None")
        self.dim = dim

    def extra_repr(self) -> str:
        return f"dim={self.dim}"


class Softmax(_AlongRows):
    """`softmax` along `dim`."""

    __module__ = __package__

    def forward(self, input: Tensor) -> Tensor:
        return DIFFERENTIABLE["softmax"](input, self.dim)


class LogSoftmax(_AlongRows):
    """`log_softmax` along `dim`."""

    __module__ = __package__

    def forward(self, input: Tensor) -> Tensor:
        return DIFFERENTIABLE["log_softmax"](input, self.dim)


class Activation(nn.Module):  # type: ignore[misc]
    """`activate`, with an activation's name or a result of `clsoftmax.activation`."""

    __module__ = __package__

    def __init__(self, activation: Any) -> None:
        super().__init__()
        self.activation = as_activation(activation)

    def forward(self, input: Tensor) -> Tensor:
        return DIFFERENTIABLE["activate"](input, self.activation)

    def extra_repr(self) -> str:
        return repr(self.activation)


class CrossEntropyLoss(nn.CrossEntropyLoss):  # type: ignore[misc]
    """`torch.nn.CrossEntropyLoss`: its arguments, its classes on axis 1, and its result's type."""

    __module__ = __package__

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        dtype = input.dtype
        if target.is_floating_point():
            dtype = torch.promote_types(dtype, target.dtype)
            dtype = dtype if self.weight is None else torch.promote_types(dtype, self.weight.dtype)
        elif input.ndim == 1:  # PyTorch takes one row's label in either shape.
            target = target.squeeze(0)
        if dtype.itemsize == 2 and torch.is_autocast_enabled("cuda" if input.is_cuda else "cpu"):
            dtype = torch.float32
        return DIFFERENTIABLE["cross_entropy"](
            input,
            target,
            1 if input.ndim > 1 else 0,
            weight=self.weight,
            ignore_index=self.ignore_index,
            label_smoothing=self.label_smoothing,
            reduction=self.reduction,
            dtype=dtype,
        )
