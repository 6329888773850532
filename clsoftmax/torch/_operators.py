"""Makes a custom operator, with its gradient, of each function in the registry."""

from collections.abc import Callable, Collection
from functools import cache, partial
from inspect import signature
from typing import Any

import torch
from torch import Tensor

from .._core.operands import Holds
from .._core.operation import Function, Operation
from .._ops.activations.value import from_parts
from .._runtime.arguments import checked_axes, reduced_shape
from ._devices import spec_from_text
from ._gradients import OTHER_GRADIENTS

# The type of each argument that is not a tensor. A temperature for each row is `temperatures`,
# and an activation is its formula and its `parameters`.
_TYPES = {
    **dict.fromkeys(["temperature", "label_smoothing", "z_loss"], "float"),
    **dict.fromkeys(["groups", "ignore_index"], "int"),
    **dict.fromkeys(["causal", "activation", "reduction"], "str"),
    **{"axis": "int[]?", "keepdims": "bool", "dtype": "ScalarType?", "device": "str?"},
    "parameters": "float[]",
}


class Operator:
    """`blank` takes `function`'s arguments, and makes an empty result for the compiler."""

    def __init__(
        self, function: Callable[..., Any], blank: Callable[..., Any], results: int = 1
    ) -> None:
        self.names = [n for n in signature(function).parameters if n not in ("out", "accumulate")]
        self.names += ["temperatures"] * ("temperature" in self.names)
        self.names += ["parameters"] * ("activation" in self.names)
        returned = "Tensor" if results == 1 else f"({', '.join(['Tensor'] * results)})"
        parameters = ", ".join(f"{_TYPES.get(name, 'Tensor?')} {name}" for name in self.names)
        self.registered = torch.library.custom_op(
            f"clsoftmax::{function.__name__}",
            lambda *values: function(**self._by_name(values)),
            mutates_args=(),
            schema=f"({parameters}) -> {returned}",
        )
        self.registered.register_fake(lambda *values: blank(**self._by_name(values)))

    def __call__(self, **arguments: Any) -> Any:
        """It passes over the arguments that its function does not take."""
        return self.registered(*[arguments.get(name) for name in self.names])

    def _by_name(self, values: Collection[Any]) -> dict[str, Any]:
        named = dict(zip(self.names, values, strict=True))
        if isinstance(axis := named.get("axis"), list):
            named["axis"] = axis[0] if len(axis) == 1 else tuple(axis)
        if "causal" in named:  # A schema has no type for a bool or a string.
            named["causal"] = {"False": False, "True": True}.get(named["causal"], named["causal"])
        if (temperatures := named.pop("temperatures", None)) is not None:
            named["temperature"] = temperatures
        if "activation" in named:
            named["activation"] = from_parts(named["activation"], named.pop("parameters"))
        named["device"] = named["device"] and spec_from_text(named["device"])
        return named


@cache
def operator_for(function: Function) -> Operator:
    first = next(iter(signature(function.forward).parameters))
    forward = Operator(function.forward, partial(_blank_result, function.operation, first))
    kept = first if first in signature(function.backward).parameters else "y"
    # The backward function gives the gradients of the operands that set the result's type.
    setting = {each.argument or each.name for each in function.operation.inputs if each.sets_type}
    direct = [name for name in forward.names if name in setting]
    blank = partial(_blank_gradients, function.operation, kept, len(direct))
    backward = Operator(function.backward, blank, len(direct))
    tensors = [kept, *(name for name in forward.names[1:] if name not in _TYPES)]

    def save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        arguments = dict(zip(forward.names, inputs, strict=True), y=output)
        ctx.save_for_backward(*[arguments[name] for name in tensors])
        ctx.options = {name: arguments[name] for name in forward.names if name in _TYPES}
        ctx.options["dtype"] = inputs[0].dtype

    def differentiate(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        needs = [name for name, it in zip(forward.names, ctx.needs_input_grad, strict=True) if it]
        given = dict(zip(tensors, ctx.saved_tensors, strict=True), **ctx.options, dy=dy, dloss=dy)
        # The bias's gradient is a sum, and lacks the temperature. float16 has no range for either.
        if "bias" in needs and given["dtype"] == torch.float16:
            given["dtype"] = torch.float32
        found = {}
        if needs != ["target"]:
            gradients = backward(**given)
            found = dict(zip(direct, gradients if len(direct) > 1 else [gradients], strict=True))
        for name in {*needs} - {*direct}:
            found[name] = OTHER_GRADIENTS[function.forward.__name__, name](
                found.get(first), **given
            )
        return tuple([found[name] if name in needs else None for name in forward.names])

    forward.registered.register_autograd(differentiate, setup_context=save)
    return forward


def _blank_result(operation: Operation, first: str, **arguments: Any) -> Tensor:
    x, (out,) = arguments[first], operation.outputs
    own = torch.promote_types(x.dtype, torch.float32) if out.holds is Holds.REALS else x.dtype
    dtype, shape = arguments.get("dtype") or own, x.shape
    if out.per_row:
        axes = checked_axes(arguments["axis"], x.ndim)
        shape = reduced_shape(shape, axes, arguments.get("keepdims", False))
    single = arguments.get("reduction", "none") != "none"
    if not (operation.statistic or single):
        return torch.empty_like(x, dtype=dtype)
    return x.new_empty(() if single else shape, dtype=dtype)


def _blank_gradients(operation: Operation, kept: str, count: int, **arguments: Any) -> Any:
    model, dtype = arguments[kept], arguments.get("dtype")
    if operation.statistic:
        return model.new_empty(model.shape, dtype=dtype)
    blanks = tuple([torch.empty_like(model, dtype=dtype) for _ in range(count)])
    return blanks if count > 1 else blanks[0]
