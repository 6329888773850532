"""A function's arguments as an operator takes them: tensors, numbers and text, in a fixed order.

`torch.compile` traces `encode`, and in PyTorch 2.4 cannot take a union in `isinstance`.
"""

from collections.abc import Callable, Sequence
from inspect import signature
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from .._ops.activations.value import as_activation, from_parts, parts_of
from .._runtime.arguments import checked_causal, checked_dtype, checked_flag, checked_int
from ._devices import spec_as_text, spec_from_text

Arguments = dict[str, Any]  # By the plain function's names. Defaults may be left out.
Needs = dict[str, Any]  # The shape of each operand whose gradient is wanted.

# Each of these numbers may be a tensor too. The first two may have a value for each row.
FOR_EACH_ROW = "temperature", "sink"
READ_ON_THE_HOST = "label_smoothing", "z_loss", "softcap", "logit_softcap"
NUMBERS = FOR_EACH_ROW + READ_ON_THE_HOST
_LEFT_OUT = "out", "accumulate", "return_entropy", "return_sign"
_OPTIONS = {
    **dict.fromkeys(["groups", "ignore_index", "batch_size", "k", "window", "chunk"], "int?"),
    **dict.fromkeys(["causal", "activation", "reduction", "values", "wrt", "device"], "str?"),
    **{"axis": "int[]?", "keepdims": "bool?", "dtype": "ScalarType?"},
}


class Schema:
    """A number has a second slot, for a tensor, and an activation has one for its parameters."""

    def __init__(self, plain: Callable[..., Any]) -> None:
        parameters = signature(plain).parameters
        self.names = [name for name in parameters if name not in _LEFT_OUT]
        self.operands = {name for name in self.names if name not in _OPTIONS}
        self.defaults = {name: parameters[name].default for name in self.names}
        self._slots = {}
        for name in self.names:
            self._slots[name] = "float?" if name in NUMBERS else _OPTIONS.get(name, "Tensor?")
            if name in NUMBERS:
                self._slots[f"{name}_tensor"] = "Tensor?"
            elif name == "activation":
                self._slots["parameters"] = "float[]"

    def __str__(self) -> str:
        return ", ".join(f"{kind} {slot}" for slot, kind in self._slots.items())

    def encode(self, arguments: Arguments) -> list[Any]:
        slots: dict[str, Any] = {"axis": [-1]}
        for name, value in arguments.items():
            if name in NUMBERS:
                number = _as_tensor_if_it_varies(value)
                slots[f"{name}_tensor" if isinstance(number, Tensor) else name] = number
            elif name == "activation":
                formula, values = parts_of(as_activation(value))
                slots.update({"activation": formula, "parameters": [*values]})
            else:
                slots[name] = _encoded_option(name, value)
        return [slots.get(slot) for slot in self._slots]

    def decode(self, values: Sequence[Any]) -> Arguments:
        pairs = zip(self._slots, values, strict=True)
        given = {slot.removesuffix("_tensor"): value for slot, value in pairs if value is not None}
        if "axis" in self._slots:
            axes = given.get("axis")
            given["axis"] = None if axes is None else axes[0] if len(axes) == 1 else tuple(axes)
        if "causal" in given:  # A schema has no type for a bool or a string.
            given["causal"] = {"False": False, "True": True}.get(given["causal"], given["causal"])
        if "activation" in given:
            given["activation"] = from_parts(given["activation"], given.pop("parameters"))
        if "device" in given:
            given["device"] = spec_from_text(given["device"])
        return given


def _as_tensor_if_it_varies(number: Any) -> Any:
    """A graph is compiled again for each new float that it passes to an operator."""
    if isinstance(number, Tensor) or not is_dynamo_compiling():
        return number
    from torch.fx.experimental import symbolic_shapes  # It is slow to import.

    # Versions without this function take every float as a constant.
    if not hasattr(symbolic_shapes, "has_static_value") or symbolic_shapes.has_static_value(number):
        return number
    return torch.ones((), dtype=torch.float64, device="cpu") * number  # `tensor` would freeze it.


def _encoded_option(name: str, value: Any) -> Any:
    if name in ("reduction", "values", "causal", "wrt"):
        return str(checked_causal(value) if name == "causal" else value)
    if name == "keepdims":
        return checked_flag(name, value)
    may_be_none = name in ("batch_size", "window", "chunk")
    if name in ("groups", "ignore_index", "k") or (may_be_none and value is not None):
        return checked_int(name, value)
    if value is None or name not in _OPTIONS:
        return value
    if name == "axis":
        return [checked_int(name, a) for a in (value if isinstance(value, tuple) else (value,))]
    if name == "device":
        return spec_as_text(value)
    return as_torch_dtype(value)


def as_torch_dtype(dtype: Any) -> Any:
    if dtype is None or (isinstance(dtype, torch.dtype) and dtype.is_floating_point):
        return dtype
    return getattr(torch, checked_dtype(dtype).name)  # type: ignore[union-attr]
