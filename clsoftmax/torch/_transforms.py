"""A primitive as the full `autograd.Function` that torch.func and forward mode need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.autograd import Function, forward_ad

from ._autograd import to_save
from ._batching import batched
from ._schema import Arguments

if TYPE_CHECKING:
    from ._primitive import Primitive


def transformable(primitive: Primitive, arguments: Arguments) -> Any:
    tensors = {name: value for name, value in arguments.items() if isinstance(value, Tensor)}
    options = {name: value for name, value in arguments.items() if name not in tensors}
    return _Transformable.apply(_Call(primitive, options, [*tensors]), *tensors.values())


@dataclass
class _Call:
    """All but the tensors, which each transform swaps for its own."""

    primitive: Primitive
    options: Arguments
    names: list[str]

    def arguments(self, tensors: Sequence[Any]) -> Arguments:
        return dict(zip(self.names, tensors, strict=True), **self.options)


class _Transformable(Function):  # type: ignore[misc]
    @staticmethod
    def forward(call: _Call, *tensors: Tensor) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return call.primitive.operator(call.arguments(tensors))

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        call, *tensors = inputs
        wanted = [*compress(call.names, ctx.needs_input_grad[1:])]
        ctx.saved, *kept = to_save(call.primitive, call.arguments(tensors), output, wanted)
        ctx.call = call
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*kept)
        ctx.save_for_forward(*tensors, *([output] if isinstance(output, Tensor) else output))

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> Any:
        kept = dict(zip(ctx.saved.tensor_names, ctx.saved_tensors, strict=True))
        return ctx.saved.gradients(kept, cotangents, ctx.call.names)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Any) -> Any:
        """The gradients are linear in the cotangents, and this is that map's transpose."""
        call, count = ctx.call, len(tangents)
        moving = {n: t for n, t in zip(call.names, tangents, strict=True) if t is not None}
        # PyTorch turns forward mode off here, so an outer `jvp` would take the result as constant.
        with forward_ad._set_fwd_grad_enabled(True):
            saved = [forward_ad.unpack_dual(tensor, level=0).primal for tensor in ctx.saved_tensors]
            arguments, results = call.arguments(saved[:count]), saved[count:]
            kept = call.primitive.kept(arguments, results if results[1:] else results[0], moving)
            needs = {name: arguments[name].shape for name in moving}

            def gradients(*cotangents: Tensor) -> list[Tensor]:
                found = call.primitive.pull_back(kept, needs, cotangents)
                return [found[name] for name in needs]

            floats = [torch.ones_like(each) for each in results if each.is_floating_point()]
            pushed = torch.func.vjp(gradients, *floats)[1]([*moving.values()])
        pushed += (None,) * (len(results) - len(floats))  # Indices come last.
        return pushed if pushed[1:] else pushed[0]

    @staticmethod
    def vmap(info: Any, dims: Sequence[Any], call: _Call, *tensors: Tensor) -> tuple[Any, int]:
        mapped = {n: dim for n, dim in zip(call.names, dims[1:], strict=True) if dim is not None}
        arguments = call.arguments(tensors)
        arguments |= {name: arguments[name].movedim(dim, 0) for name, dim in mapped.items()}
        return batched(call.primitive, arguments, mapped, info.batch_size), 0
