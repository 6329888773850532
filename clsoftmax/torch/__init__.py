"""Differentiable versions of clsoftmax's functions, for CPU and CUDA tensors.

They take the same arguments, less `out`, and work under `torch.compile` and in CUDA graphs. Their
gradients cannot be differentiated again.
"""

from typing import Any

import torch
from torch import Tensor

from .._arguments import Axis
from .._devices import Device, DeviceSpec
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
    causal: bool = False,
    lengths: Any = None,
    device: DeviceSpec = None,
) -> Tensor:
    """`clsoftmax.softmax`, with gradients for `x` and `bias`."""
    arguments = _masked(x, bias, mask, lengths, causal, axis, temperature, device)
    return _operators.softmax(*arguments, groups)


def log_softmax(
    x: Tensor,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    groups: int = 1,
    bias: Any = None,
    mask: Any = None,
    causal: bool = False,
    lengths: Any = None,
    device: DeviceSpec = None,
) -> Tensor:
    """`clsoftmax.log_softmax`, with gradients for `x` and `bias`."""
    arguments = _masked(x, bias, mask, lengths, causal, axis, temperature, device)
    return _operators.log_softmax(*arguments, groups)


def logsumexp(
    x: Tensor,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: float = 1.0,
    bias: Any = None,
    mask: Any = None,
    causal: bool = False,
    lengths: Any = None,
    device: DeviceSpec = None,
) -> Tensor:
    """`clsoftmax.logsumexp`, with gradients for `x` and `bias`."""
    arguments = _masked(x, bias, mask, lengths, causal, axis, temperature, device)
    return _operators.logsumexp(*arguments, keepdims)


def segment_softmax(
    x: Tensor, offsets: Any, axis: Axis = -1, *, temperature: float = 1.0, device: DeviceSpec = None
) -> Tensor:
    """`clsoftmax.segment_softmax`, with a gradient for `x`."""
    x = _promoted("x", x)
    return _operators.segment_softmax(
        x, _tensor(offsets), _listed(axis), temperature, _spelt(device)
    )


def cross_entropy(
    logits: Tensor,
    target: Any,
    axis: int = -1,
    *,
    weight: Any = None,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    reduction: str = "mean",
    device: DeviceSpec = None,
) -> Tensor:
    """`clsoftmax.cross_entropy`, with gradients for `logits` and for probabilities in `target`."""
    logits = _promoted("logits", logits, target, weight)
    target, weight = _tensor(target, logits), _tensor(weight, logits)
    if weight is not None and weight.requires_grad and torch.is_grad_enabled():
        raise ValueError("weight requires a gradient, but has none; pass weight.detach()")
    options = ignore_index, label_smoothing, z_loss, reduction
    return _operators.cross_entropy(logits, target, weight, axis, *options, _spelt(device))


def activate(x: Tensor, activation: str, *, device: DeviceSpec = None) -> Tensor:
    """`clsoftmax.activate`, with a gradient for `x`."""
    return _operators.activate(_promoted("x", x), activation, _spelt(device))


# An operator takes only tensors and plain values, and its result has its first tensor's type.


def _masked(
    x: Tensor,
    bias: Any,
    mask: Any,
    lengths: Any,
    causal: bool,
    axis: Axis,
    temperature: float,
    device: DeviceSpec,
) -> tuple[Any, ...]:
    x = _promoted("x", x, bias)
    tensors = x, _tensor(bias, x), _tensor(mask, x), _tensor(lengths)
    return *tensors, causal, _listed(axis), temperature, _spelt(device)


def _promoted(name: str, x: Tensor, *others: Any) -> Tensor:
    if not isinstance(x, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(x).__name__}")
    arrays = [torch.as_tensor(other) for other in others if hasattr(other, "shape")]
    wider = any(array.dtype == torch.float64 and array.numel() != 1 for array in arrays)
    whole = not (x.is_floating_point() or x.is_complex())
    return x.double() if whole or wider else x


def _tensor(value: Any, like: Tensor | None = None) -> Any:
    """Integers stay on the host, where they are checked."""
    if value is None or isinstance(value, Tensor):
        return value
    tensor = torch.as_tensor(value)
    if like is None or not (tensor.is_floating_point() or tensor.dtype == torch.bool):
        return tensor
    real = torch.promote_types(like.dtype, torch.float32)
    dtype = real if tensor.is_floating_point() else None
    return torch.as_tensor(value, dtype=dtype, device=like.device)


def _listed(axis: Axis) -> list[int] | None:
    return None if axis is None else [*axis] if isinstance(axis, tuple) else [axis]


def _spelt(device: DeviceSpec) -> str | None:
    return None if device is None else str(device.index if isinstance(device, Device) else device)
