"""`cross_entropy` and `token_logprobs` where a process group shares out the classes."""

import zlib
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
from .._runtime.shapes import broadcasts_to
from ._caps import Cap, is_capped
from ._gradients import temperature_gradient
from ._primitive import Primitive
from ._ranks import Ranks, withdraw
from ._rows import real_type
from ._schema import Arguments

_LEARNABLE = "logits", "temperature"
_OF_THE_LOSS = "weight", "ignore_index", "label_smoothing", "z_loss", "reduction"


@torch._disable_dynamo  # type: ignore[untyped-decorator]
def over_ranks(primitive: Primitive, arguments: Arguments, group: Any) -> Any:
    if not isinstance(group, torch.distributed.ProcessGroup):
        raise TypeError(f"process_group must be a torch.distributed group, not {group!r:.80}")
    name = primitive.plain.__name__
    try:
        given = _checked(primitive.with_defaults(primitive.converted(arguments)))
    except Exception:
        withdraw(group, getattr(arguments["logits"], "device", "cpu"))
        raise
    ranks = Ranks(group, given["logits"], given["axis"], _agreed(name, given))
    return _OverRanks.apply(name, given, ranks, *[given[operand] for operand in _LEARNABLE])


def _checked(given: Arguments) -> Arguments:
    """What may be wrong on one rank alone. Later checks fail on all of them, or on none."""
    logits = given["logits"]
    for operand, value in given.items():
        learns = isinstance(value, Tensor) and value.requires_grad and torch.is_grad_enabled()
        if learns and operand not in _LEARNABLE:
            raise NotImplementedError(
                f"with process_group, only logits and temperature have gradients; detach {operand}"
            )
        if _is_shared_out(operand, value, logits):
            fits = broadcasts_to(value.shape, logits.shape)
            if not (fits if operand == "mask" else value.shape == logits.shape):
                raise ValueError(
                    f"{operand} has shape {tuple(value.shape)}, which does not fit this rank's "
                    f"logits of shape {tuple(logits.shape)}"
                )
    return given | {"axis": only_axis(checked_axes(given["axis"], logits.ndim), "process_group")}


def _is_shared_out(operand: str, value: Any, logits: Tensor) -> bool:
    if not isinstance(value, Tensor):
        return False
    return operand == "mask" or (operand == "target" and value.ndim == logits.ndim)


def _agreed(name: str, given: Arguments) -> Arguments:
    """All that must be the same on every rank. A checksum stands for a tensor's values."""
    agreed: Arguments = {"function": name, "logits": real_type(given["logits"])}
    for operand, value in given.items():
        if _is_shared_out(operand, value, given["logits"]):
            agreed[operand] = value.dtype
        elif operand not in ("logits", "device"):
            agreed[operand] = _outline(value) if isinstance(value, Tensor) else value
    return agreed


def _outline(tensor: Tensor) -> str:
    checksum = zlib.crc32(tensor.detach().cpu().double().numpy().tobytes())
    return f"shape {tuple(tensor.shape)}, checksum {checksum:x}"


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
