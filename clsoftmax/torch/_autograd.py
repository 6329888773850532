"""A primitive as the lightest `autograd.Function`, and what it saves for its backward pass."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.autograd import Function

from .._runtime.replay import current_trace
from ._replays import replayed
from ._schema import NUMBERS, Arguments, Needs
from ._watchers import is_watched

if TYPE_CHECKING:
    from ._primitive import Primitive


@dataclass(eq=False)  # PyTorch 2.4's compiler cannot read slots.
class Saved:
    """What a backward pass needs besides tensors."""

    primitive: Primitive
    options: Arguments
    tensor_names: list[str]
    needs: Needs
    was_traced: bool  # Then replays of the forward call may share it.

    def gradients(
        self, given: Arguments, cotangents: Sequence[Any], inputs: Collection[str]
    ) -> tuple[Any, ...]:
        """For a `Function` whose first input is no tensor, and whose others have these names."""
        found = {}
        if cotangents[0] is not None or any(each is not None for each in cotangents):
            found = self.primitive.pull_back({**self.options, **given}, self.needs, cotangents)
        return None, *map(found.get, inputs)


def to_save(
    primitive: Primitive, arguments: Arguments, results: Any, wanted: Collection[str]
) -> tuple[Any, ...]:
    """A `Saved`, and then the tensors. Autograd alone keeps those, so that checkpointing can drop
    them. It may compute them again by another route, and so their order must not depend on that.
    """
    kept = primitive.kept(arguments, results, wanted)
    names = sorted([name for name, value in kept.items() if isinstance(value, Tensor)])
    tensors, needs = [*map(kept.pop, names)], {name: arguments[name].shape for name in wanted}
    return Saved(primitive, kept, names, needs, current_trace.get() is not None), *tensors


class Recorded(Function):  # type: ignore[misc]
    """Its inputs are only the tensors that need gradients."""

    @staticmethod
    def forward(ctx: Any, call: tuple[Primitive, Arguments, Arguments], *_: Tensor) -> Any:
        primitive, arguments, learning = call
        found, count = replayed(_forward, arguments, primitive, *learning), primitive.result_count
        temperature = arguments.get("temperature")  # A replay's `Saved` has an earlier call's.
        ctx.saved = found[count]
        ctx.temperature = temperature if type(temperature) is float else None
        ctx.save_for_backward(*found[count + 1 :])
        ctx.set_materialize_grads(False)
        return found[:count] if count > 1 else found[0]

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> Any:
        saved, temperature, tensors = ctx.saved, ctx.temperature, ctx.saved_tensors
        given: dict[Any, Any] = {} if temperature is None else {"temperature": temperature}
        for i, name in enumerate(saved.tensor_names):
            given[name] = tensors[i]
        if is_watched() or torch.is_grad_enabled() or not saved.was_traced:
            return saved.gradients(given, cotangents, saved.needs)
        for i, cotangent in enumerate(cotangents):
            given[i] = cotangent
        return replayed(_backward, given, saved)


def _forward(arguments: Arguments, primitive: Primitive, *learning: str) -> tuple[Any, ...]:
    """The results, and then what is to be saved."""
    results = primitive.plain(**arguments)
    for name in arguments.keys() & NUMBERS:  # A schedule may change one before `backward`.
        if name not in learning and _is_lone(arguments[name]):
            arguments[name] = arguments[name].clone()
    saved = to_save(primitive, arguments, results, learning)
    return (*results, *saved) if primitive.result_count > 1 else (results, *saved)


def _backward(given: dict[Any, Any], saved: Saved) -> tuple[Any, ...]:
    """`given` also has each result's cotangent, under its number."""
    cotangents = [given.pop(i) for i in range(saved.primitive.result_count)]
    return saved.gradients(given, cotangents, saved.needs)


def _is_lone(number: Any) -> bool:
    return type(number) is not float and number.numel() == 1
