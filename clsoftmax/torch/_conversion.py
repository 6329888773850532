"""Turns arguments into the tensors and plain values that an operator takes.

The operator's function checks their values. This refuses what converting would hide.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad

from .._arrays.conversion import check_convertible
from .._ops.activations.value import as_activation, parts_of
from .._runtime.arguments import (
    checked_causal,
    checked_dtype,
    checked_flag,
    checked_int,
    checked_number,
)
from .._runtime.transfer import to_numpy
from ._devices import spec_as_text

_MAY_WIDEN = "bias", "target", "weight", "pos_weight"
_CONSTANTS = {
    "weight": 'multiply the losses of reduction="none" by it',
    "pos_weight": "compute the loss from log_sigmoid of the logits and of their negatives",
    "temperature": "divide x by it",
}


def converted(first: str, given: dict[str, Any]) -> dict[str, Any]:
    """`first` names the logits."""
    x = logits(first, given[first], *[given.get(name) for name in _MAY_WIDEN])
    if "up" in given:
        up = logits("up", given["up"])
        common = torch.promote_types(x.dtype, up.dtype)
        x, given = x.to(common), {**given, "up": up.to(common)}
    arguments = {name: _converted(name, value, x) for name, value in given.items() if name != first}
    if "activation" in given:
        formula, values = parts_of(as_activation(given["activation"]))
        arguments["activation"], arguments["parameters"] = formula, [*values]
    if "target" in given and "axis" in given:
        arguments["axis"] = [class_axis(given["axis"], x, arguments["target"])]
    if isinstance(arguments.get("temperature"), Tensor):
        arguments["temperatures"], arguments["temperature"] = arguments["temperature"], 1.0
    return {**arguments, first: x}


def _converted(name: str, value: Any, x: Tensor) -> Any:
    if name in ("label_smoothing", "z_loss") or (name == "temperature" and not _is_per_row(value)):
        return checked_number(name, value, "a number", lambda _: True)
    if name in ("groups", "ignore_index"):
        return checked_int(name, value)
    if name in ("reduction", "causal"):
        return str(checked_causal(value) if name == "causal" else value)
    if name == "keepdims":
        return checked_flag(name, value)
    if value is None or name == "activation" or isinstance(value, torch.dtype):
        return value
    if name == "axis":
        return [checked_int(name, a) for a in (value if isinstance(value, tuple) else (value,))]
    if name == "device":
        return spec_as_text(value)
    if name == "dtype":
        return getattr(torch, checked_dtype(value).name)  # type: ignore[union-attr]
    if name == "target":
        return target(value, x)
    tensor = operand(name, value, None if name in ("lengths", "offsets", "temperature") else x)
    if name in _CONSTANTS and tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError(
            f"{name} requires a gradient, but is taken as a constant; to learn it, "
            f"{_CONSTANTS[name]}"
        )
    return tensor


def _is_per_row(temperature: Any) -> bool:
    if isinstance(temperature, (Tensor, np.ndarray)):
        return bool(temperature.ndim or getattr(temperature, "is_cuda", False))
    return isinstance(temperature, (list, tuple, range))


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
    """Integers and temperatures stay on the host, where they are checked."""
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
    if name == "temperature" and isinstance(value, (list, tuple)) and tensor.is_floating_point():
        return torch.as_tensor(value, dtype=torch.float64)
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
