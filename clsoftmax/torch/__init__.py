"""Differentiable versions of clsoftmax's functions, for CPU and CUDA tensors.

They take the same arguments, less `out`, and work under `torch.compile` and in CUDA graphs. Their
gradients cannot be differentiated again.
"""

from typing import Any

from torch import Tensor

from .._arguments import Axis, checked_flag, checked_int
from .._devices import DeviceSpec
from .._operations import Causal
from . import _conversion as convert
from . import _operators

__all__ = ["activate", "cross_entropy", "log_softmax", "logsumexp", "segment_softmax", "softmax"]


def softmax(
    x: Tensor,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    groups: int = 1,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    device: DeviceSpec = None,
) -> Tensor:
    """`clsoftmax.softmax`, with gradients for `x` and `bias`."""
    arguments = convert.masked(x, bias, mask, lengths, causal, axis, temperature, device)
    return _operators.softmax(**arguments, groups=checked_int("groups", groups))


def log_softmax(
    x: Tensor,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    groups: int = 1,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    device: DeviceSpec = None,
) -> Tensor:
    """`clsoftmax.log_softmax`, with gradients for `x` and `bias`."""
    arguments = convert.masked(x, bias, mask, lengths, causal, axis, temperature, device)
    return _operators.log_softmax(**arguments, groups=checked_int("groups", groups))


def logsumexp(
    x: Tensor,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: float = 1.0,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    device: DeviceSpec = None,
) -> Tensor:
    """`clsoftmax.logsumexp`, with gradients for `x` and `bias`."""
    arguments = convert.masked(x, bias, mask, lengths, causal, axis, temperature, device)
    return _operators.logsumexp(**arguments, keepdims=checked_flag("keepdims", keepdims))


def segment_softmax(
    x: Tensor, offsets: Any, axis: Axis = -1, *, temperature: float = 1.0, device: DeviceSpec = None
) -> Tensor:
    """`clsoftmax.segment_softmax`, with a gradient for `x`."""
    arguments = convert.along(convert.logits("x", x), axis, temperature, device)
    return _operators.segment_softmax(**arguments, offsets=convert.operand("offsets", offsets))


def cross_entropy(
    logits: Tensor,
    target: Any,
    axis: int | None = None,
    *,
    weight: Any = None,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    reduction: str = "mean",
    device: DeviceSpec = None,
) -> Tensor:
    """`clsoftmax.cross_entropy`, with gradients for `logits` and for probabilities in `target`.

    The classes lie along the last axis unless `axis` says otherwise. It must be given where
    `target` would also fit PyTorch's layout, which has them along axis 1.
    """
    logits = convert.logits("logits", logits, target, weight)
    target = convert.target(target, logits)
    return _operators.cross_entropy(
        logits=logits,
        target=target,
        weight=convert.without_gradient("weight", convert.operand("weight", weight, logits)),
        axis=convert.class_axis(axis, logits, target),
        ignore_index=checked_int("ignore_index", ignore_index),
        label_smoothing=convert.number("label_smoothing", label_smoothing),
        z_loss=convert.number("z_loss", z_loss),
        reduction=str(reduction),
        device=convert.device(device),
    )


def activate(x: Tensor, activation: str, *, device: DeviceSpec = None) -> Tensor:
    """`clsoftmax.activate`, with a gradient for `x`."""
    x = convert.logits("x", x)
    return _operators.activate(x=x, activation=str(activation), device=convert.device(device))
