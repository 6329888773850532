"""Turns operands into tensors, which autograd can keep and an operator can take.

The plain function checks their values. This refuses what converting would hide.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from .._arrays.conversion import check_convertible
from .._runtime.arguments import checked_number
from .._runtime.transfer import to_numpy
from ._schema import FOR_EACH_ROW, NUMBERS, Arguments

_MAY_WIDEN = "bias", "b", "target", "weight", "pos_weight"


def with_tensors(first: str, operands: Collection[str], given: Arguments) -> Arguments:
    """`first` names the logits. They get the result's type, as a compiler must know it."""
    x = _logits(first, given[first], *[given.get(name) for name in _MAY_WIDEN])
    converted = {first: x}
    if "up" in given:
        up = _logits("up", given["up"])
        common = torch.promote_types(x.dtype, up.dtype)
        converted = {first: x.to(common), "up": up.to(common)}
    elif "q_logits" in given:
        q = _logits("q_logits", given["q_logits"])
        wide = torch.float64 in (x.dtype, q.dtype)
        converted = {first: x.double() if wide else x, "q_logits": q.double() if wide else q}
    for name, value in given.items():
        is_left_out = value is None and name in ("b", "sink", "softcap", "logit_softcap")
        if name not in converted and not is_left_out:
            converted[name] = _operand(name, value, x) if name in operands else value
    return converted


def _logits(name: str, x: Tensor, *others: Any) -> Tensor:
    if not isinstance(x, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(x).__name__}")
    arrays = [_tensor(name, each) for each in others if isinstance(each, (Tensor, np.ndarray))]
    wider = any(array.dtype == torch.float64 and array.ndim for array in arrays)
    whole = not (x.is_floating_point() or x.is_complex())
    return x.double() if whole or wider else x


def _operand(name: str, value: Any, x: Tensor) -> Any:
    if isinstance(value, Tensor):
        return value
    is_array = isinstance(value, (list, tuple, range)) or (
        isinstance(value, np.ndarray) and value.ndim
    )
    if name in NUMBERS and not (name in FOR_EACH_ROW and is_array):
        return checked_number(name, value, "a number", lambda _: True)
    if value is None:
        return None
    tensor = _tensor(name, value, None if name in ("lengths", "offsets", *FOR_EACH_ROW) else x)
    listed_probabilities = name == "target" and isinstance(value, list) and tensor.shape == x.shape
    return tensor.to(x) if listed_probabilities and not tensor.is_floating_point() else tensor


def _tensor(name: str, value: Any, beside: Tensor | None = None) -> Tensor:
    """Integers and temperatures stay on the host, where they are checked."""
    if isinstance(value, Tensor):
        return value
    if not is_dynamo_compiling():
        check_convertible(name, value)
        value = to_numpy(value).copy() if isinstance(value, np.ndarray) else value
    tensor = torch.as_tensor(value, device="cpu")
    if not tensor.numel() and isinstance(value, list):  # An empty list has no type.
        return tensor.long()
    if name in FOR_EACH_ROW and isinstance(value, (list, tuple)) and tensor.is_floating_point():
        return torch.as_tensor(value, dtype=torch.float64, device="cpu")
    if beside is None or not (tensor.is_floating_point() or tensor.dtype == torch.bool):
        return tensor
    real = torch.promote_types(beside.dtype, torch.float32) if tensor.is_floating_point() else None
    return torch.as_tensor(value, dtype=real, device=beside.device)


def class_axis(logits: Any, target: Any) -> int:
    """Where the caller has named none."""
    if isinstance(logits, Tensor) and logits.ndim > 2 and target is not None:
        shape, given = logits.shape, _tensor("target", target).shape
        if given == shape or given == shape[:-1] == shape[:1] + shape[2:]:
            raise ValueError(
                f"target has shape {tuple(given)}, which fits logits of shape {tuple(shape)} in "
                "two ways; pass axis=1 if the classes lie as in PyTorch, or axis=-1 if they are "
                "last"
            )
    return -1
