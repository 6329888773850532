"""Registers functions as PyTorch custom operators, whose arguments go by name."""

from collections.abc import Callable, Collection
from typing import Any

import torch
from torch import Tensor

# Takes the names that need a gradient, `dy`, and the forward call's arguments.
Gradients = Callable[..., dict[str, Tensor]]


class Operator:
    """`blank` takes `function`'s arguments, and makes a result of its form for the compiler."""

    def __init__(
        self, function: Callable[..., Any], parameters: str, blank: Callable[..., Tensor]
    ) -> None:
        declared = [parameter.split() for parameter in parameters.split(",")]
        self._names = [name for _, name in declared]
        self._tensors = [name for kind, name in declared if kind.startswith("Tensor")]
        self._registered = torch.library.custom_op(
            f"clsoftmax::{function.__name__}",
            lambda *values: function(**self._by_name(values)),
            mutates_args=(),
            schema=f"({parameters}) -> Tensor",
        )
        self._registered.register_fake(lambda *values: blank(**self._by_name(values)))

    def __call__(self, **arguments: Any) -> Tensor:
        """It takes those that it has."""
        return self._registered(*[arguments[name] for name in self._names])

    def differentiate(self, gradients: Gradients, from_result: bool = False) -> None:
        """With `from_result`, the result is kept as `y`, in place of `x`."""
        saved = ["y" if from_result and name == "x" else name for name in self._tensors]

        def save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
            arguments = dict(zip(self._names, inputs, strict=True), y=output)
            ctx.save_for_backward(*[arguments[name] for name in saved])
            ctx.options = {n: arguments[n] for n in self._names if n not in self._tensors}

        def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
            needs = zip(self._names, ctx.needs_input_grad, strict=True)
            tensors = dict(zip(saved, ctx.saved_tensors, strict=True))
            found = gradients([name for name, it in needs if it], dy, **tensors, **ctx.options)
            return tuple(map(found.get, self._names))

        self._registered.register_autograd(backward, setup_context=save)

    def _by_name(self, values: Collection[Any]) -> dict[str, Any]:
        named = dict(zip(self._names, values, strict=True))
        if isinstance(axis := named.get("axis"), list):
            named["axis"] = axis[0] if len(axis) == 1 else tuple(axis)
        if "causal" in named:  # A schema has no type for a bool or a string.
            named["causal"] = {"False": False, "True": True}.get(named["causal"], named["causal"])
        return named
