"""Turns arguments into the tensors and plain values that an operator takes.

The operator's function checks their values. This refuses what converting would hide.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad

from .._arguments import Axis, checked_int, checked_number
from .._arrays.conversion import check_convertible
from .._devices import Device, DeviceSpec, spelling_of
from .._masking import checked_causal
from .._operations import Causal
from .._transfer import to_numpy


def masked(
    x: Tensor,
    bias: Any,
    mask: Any,
    lengths: Any,
    causal: Causal,
    axis: Axis,
    temperature: float,
    spec: DeviceSpec,
) -> dict[str, Any]:
    x = logits("x", x, bias)
    return {
        **along(x, axis, temperature, spec),
        "bias": operand("bias", bias, x),
        "mask": operand("mask", mask, x),
        "lengths": operand("lengths", lengths),
        "causal": str(checked_causal(causal)),
    }


def along(x: Tensor, axis: Axis, temperature: float, spec: DeviceSpec) -> dict[str, Any]:
    axes = axis if isinstance(axis, tuple) else (axis,)
    return {
        "x": x,
        "axis": None if axis is None else [checked_int("axis", each) for each in axes],
        "temperature": number("temperature", temperature),
        "device": device(spec),
    }


def logits(name: str, x: Tensor, *others: Any) -> Tensor:
    """In the type that the plain functions would give the result, which the compiler must know."""
    if not isinstance(x, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(x).__name__}")
    arrays = [
        operand(name, each) for each in (x, *others) if isinstance(each, (Tensor, np.ndarray))
    ]
    wider = any(array.dtype == torch.float64 and array.ndim for array in arrays)
    whole = not (x.is_floating_point() or x.is_complex())
    return x.double() if whole or wider else x


def operand(name: str, value: Any, beside: Tensor | None = None) -> Any:
    """Integers stay on the host, where they are checked."""
    if isinstance(value, Tensor) and forward_ad.unpack_dual(value).tangent is not None:
        raise ValueError(f"{name} has a tangent, but clsoftmax.torch has no forward mode")
    if value is None or isinstance(value, Tensor):
        return value
    if not torch.compiler.is_compiling():
        check_convertible(name, value)
        value = to_numpy(value).copy() if isinstance(value, np.ndarray) else value
    tensor = torch.as_tensor(value)
    if not tensor.numel() and isinstance(value, list):  # An empty list has no type.
        return tensor.long()
    if beside is None or not (tensor.is_floating_point() or tensor.dtype == torch.bool):
        return tensor
    real = torch.promote_types(beside.dtype, torch.float32) if tensor.is_floating_point() else None
    return torch.as_tensor(value, dtype=real, device=beside.device)


def target(value: Any, logits: Tensor) -> Any:
    tensor = operand("target", value, logits)
    listed_probabilities = isinstance(value, list) and tensor.shape == logits.shape
    return tensor.to(logits) if listed_probabilities and not tensor.is_floating_point() else tensor


def class_axis(axis: int | None, logits: Tensor, target: Tensor | None) -> int:
    if axis is not None:
        return checked_int("axis", axis)
    if logits.ndim > 2 and target is not None:
        shape = logits.shape
        if target.shape == shape or target.shape == shape[:-1] == shape[:1] + shape[2:]:
            raise ValueError(
                f"target has shape {tuple(target.shape)}, which fits logits of shape "
                f"{tuple(shape)} in two ways; pass axis=1 if the classes lie as in PyTorch, or "
                "axis=-1 if they are last"
            )
    return -1


def without_gradient(name: str, value: Any) -> Any:
    if isinstance(value, Tensor) and value.requires_grad and torch.is_grad_enabled():
        raise ValueError(
            f"{name} requires a gradient, but is taken as a constant; to learn it, multiply the "
            'losses of reduction="none" by it'
        )
    return value


def number(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    return checked_number(name, value, "a number", lambda _: True)


def device(spec: DeviceSpec) -> str | None:
    return None if spec is None else spelling_of(spec) if isinstance(spec, Device) else str(spec)
