"""`cross_entropy` and `token_logprobs` where a process group shares out the classes."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from .._ops import loss
from .._ops.cross_entropy import LossSteps
from .._ops.token_logprobs import TokenSteps
from .._runtime.arguments import checked_axes, only_axis
from ._caps import Cap, is_capped
from ._gradients import temperature_gradient
from ._primitive import Primitive
from ._ranks import Ranks
from ._rows import real_type
from ._schema import Arguments

_LEARNABLE = "logits", "temperature"
_OF_THE_LOSS = "weight", "ignore_index", "label_smoothing", "z_loss", "reduction"


@torch._disable_dynamo  # type: ignore[untyped-decorator]
def over_ranks(primitive: Primitive, arguments: Arguments, group: Any) -> Any:
    name = primitive.plain.__name__
    given = primitive.with_defaults(primitive.converted(arguments))
    for operand, value in given.items():
        learns = isinstance(value, Tensor) and value.requires_grad and torch.is_grad_enabled()
        if learns and operand not in _LEARNABLE:
            raise NotImplementedError(
                f"with process_group, only logits and temperature have gradients; detach {operand}"
            )
    logits = given["logits"]
    given["axis"] = only_axis(checked_axes(given["axis"], logits.ndim), "process_group")
    ranks = Ranks(group, logits, given["axis"], _agreed(name, given))
    return _OverRanks.apply(name, given, ranks, *[given[operand] for operand in _LEARNABLE])


def _agreed(name: str, given: Arguments) -> list[Any]:
    """What decides the sizes of the ranks' messages, and whether their statistics fit together."""
    logits, labels = given["logits"], given.get("tokens", given.get("target"))
    shape = [*getattr(labels, "shape", ())]
    if "target" in given and len(shape) == logits.ndim:  # Probabilities are shared out too.
        shape[given["axis"]] = None
    numbers = [given.get(each) for each in ("temperature", "logit_softcap", *_OF_THE_LOSS[1:])]
    numbers = [each for each in numbers if not isinstance(each, Tensor)]
    return [
        name,
        real_type(logits),
        given["dtype"],
        (*shape,),
        given.get("weight") is None,
        *numbers,
    ]


def _steps(given: Arguments, ranks: Ranks) -> Any:
    is_loss = "target" in given
    first = "logits", "target" if is_loss else "tokens", "axis", "temperature", "logit_softcap"
    names = *first, *(_OF_THE_LOSS if is_loss else ("mask", "ignore_index")), "device"
    steps: Any = LossSteps if is_loss else TokenSteps
    return steps(*[given.get(name) for name in names], share=ranks)


def _gradient(given: Arguments, ranks: Ranks, cotangents: Sequence[Any], dtype: Any) -> Any:
    steps = _steps(given, ranks)
    if "target" in given:
        return steps.of_rows(loss.GRADIENT, dtype, None, cotangents[0])
    return steps.gradient(*(*cotangents, None)[:2], False, dtype)


class _OverRanks(Function):  # type: ignore[misc]
    """Every rank has the same results, and must be given the same gradients for them."""

    @staticmethod
    def forward(ctx: Any, name: str, given: Arguments, ranks: Ranks, *_: Any) -> Any:
        ctx.names = [operand for operand, value in given.items() if isinstance(value, Tensor)]
        ctx.options = {option: value for option, value in given.items() if option not in ctx.names}
        ctx.ranks = ranks
        ctx.save_for_backward(*[given[operand] for operand in ctx.names])
        if "target" in given:
            return _steps(given, ranks).loss(given["dtype"])
        return _steps(given, ranks).logprobs(name.endswith("entropy"), given["dtype"])

    @staticmethod
    @once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, *cotangents: Tensor) -> tuple[Any, ...]:
        given = dict(zip(ctx.names, ctx.saved_tensors, strict=True), **ctx.options)
        dlogits = dtemperature = None
        if ctx.needs_input_grad[-2]:
            dlogits = _gradient(given, ctx.ranks, cotangents, given["logits"].dtype)
        if ctx.needs_input_grad[-1]:
            given = Cap(given, "logits").left_out() if is_capped(given) else given
            wide = _gradient(given, ctx.ranks, cotangents, real_type(given["logits"]))
            dtemperature = ctx.ranks.summed(temperature_gradient(wide, given["logits"], given))
        return None, None, None, dlogits, dtemperature
