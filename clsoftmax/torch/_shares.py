"""What counts in a row's sum, and for how much."""

from collections.abc import Callable

import torch
from torch import Tensor

from ._primitive import PRIMITIVES
from ._rows import Rows
from ._schema import Arguments


def shares_of_sum(given: Arguments, real: torch.dtype) -> Callable[[Tensor], Tensor]:
    """A function that gives `exp(logits)` over the call's sum for each row."""
    # A large logarithm has lost its last digits, so it is found again from logits lowered by it.
    level = _signed_log_sum(given, real)[0].detach().nan_to_num(0, 0, 0)
    lowered = {"bias": -level if given["bias"] is None else given["bias"] - level}
    if given["sink"] is not None:
        lowered["sink"] = Rows(given["x"], given).aligned(given["sink"]) - level
    log_sum, sign = _signed_log_sum(given | lowered, real)

    def share_of(logits: Tensor) -> Tensor:
        return sign.detach() * ((logits - level) - log_sum.where(logits != -torch.inf, 0)).exp()

    return share_of


def _signed_log_sum(given: Arguments, real: torch.dtype) -> tuple[Tensor, Tensor]:
    arguments = PRIMITIVES["logsumexp"].taken_from(given) | {"keepdims": True, "dtype": real}
    if given.get("b") is None:
        log_sum = PRIMITIVES["logsumexp"](arguments)
        return log_sum, torch.ones_like(log_sum)
    return (*PRIMITIVES["logsumexp_and_sign"](arguments),)


def where_kept(y: Tensor, given: Arguments) -> Tensor:
    """The positions that the masks leave. A -inf in `y` does not tell."""
    names = "axis", "mask", "causal", "lengths", "window", "device"
    return (
        PRIMITIVES["softmax"]({"x": torch.zeros_like(y), **{name: given[name] for name in names}})
        != 0
    )
