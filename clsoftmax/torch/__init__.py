"""Differentiable versions of clsoftmax's functions, for CPU and CUDA tensors, and their modules.

They take the same arguments, less `out`, and also PyTorch's `dim` and `keepdim`. They work under
`torch.compile` and `torch.func`, and in CUDA graphs.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._functions import DIFFERENTIABLE
from ._linear_loss import linear_cross_entropy
from ._modules import Activation, CrossEntropyLoss, LogSoftmax, Softmax

__all__ = ["Activation", "CrossEntropyLoss", "LogSoftmax", "Softmax", "linear_cross_entropy"]
__all__ += [*DIFFERENTIABLE]
globals().update(DIFFERENTIABLE)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Callable[..., Any]: ...
