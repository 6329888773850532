"""Registers functions as PyTorch custom operators."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def operator(function: Callable[..., Any], parameters: str, blank: Callable[..., Tensor]) -> Any:
    """An operator that passes its `parameters` to `function` by name.

    `blank` takes them by name too, and makes a result of the right form for the compiler to trace.
    """
    names = [parameter.split()[-1] for parameter in parameters.split(",")]

    def by_name(values: tuple[Any, ...]) -> dict[str, Any]:
        named = dict(zip(names, values, strict=True))
        if isinstance(axis := named.get("axis"), list):
            named["axis"] = axis[0] if len(axis) == 1 else tuple(axis)
        return named

    registered = torch.library.custom_op(
        f"clsoftmax::{function.__name__}",
        lambda *values: function(**by_name(values)),
        mutates_args=(),
        schema=f"({parameters}) -> Tensor",
    )
    registered.register_fake(lambda *values: blank(**by_name(values)))
    return registered


def differentiate(
    forward: Any, tensors: int, gradients: Callable[..., tuple[Any, ...]], from_result: bool = False
) -> None:
    """`gradients` takes which of the first `tensors` arguments need one, `dy`, and the arguments.

    With `from_result`, the result stands in for the first argument, which then need not be kept.
    """

    def save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(output if from_result else inputs[0], *inputs[1:tensors])
        ctx.options = inputs[tensors:]

    def backward(ctx: Any, dy: Tensor) -> tuple[Any, ...]:
        found = gradients(ctx.needs_input_grad, dy, *ctx.saved_tensors, *ctx.options)
        return *found, *[None] * (len(ctx.needs_input_grad) - len(found))

    forward.register_autograd(backward, setup_context=save)
