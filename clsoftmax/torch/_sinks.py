"""The gradient for a sink, which is its probability times what pulls on the row's sum."""

import torch
from torch import Tensor

from ._primitive import PRIMITIVES
from ._rows import Rows, real_type, times
from ._schema import Arguments


def sink_gradient(function: str, given: Arguments) -> Tensor:
    x, sink = given["x"], given["sink"]
    rows, real = Rows(x, given), real_type(x, given["dy"])
    aligned, dy = rows.aligned(sink).to(real), given["dy"].to(real)
    if function == "logsumexp":
        pulls = rows.aligned(dy)
    elif function == "softmax":
        pulls = -times(given["y"].to(real), dy)
    else:
        pulls = -dy.where(where_kept(given["y"], given), 0)

    if given.get("groups", 1) > 1:  # Each group has the sink, and `logsumexp` takes no groups.
        y = given["y"].to(real)
        share = 1 - rows.sum(y if function == "softmax" else y.exp())
    else:
        share = share_of_sum(aligned, given)
        pulls = pulls if function == "logsumexp" else rows.sum(pulls)
    return times(pulls, share).sum_to_size(aligned.shape).reshape(sink.shape).to(sink.device)


def share_of_sum(logits: Tensor, given: Arguments) -> Tensor:
    """`exp(logits)` over the call's sum for each row."""
    primitive = PRIMITIVES["logsumexp"]
    arguments = primitive.taken_from(given) | {"keepdims": True, "dtype": logits.dtype}
    if given.get("b") is None:
        log_sum, sign = primitive(arguments), 1
    else:
        log_sum, sign = PRIMITIVES["logsumexp_and_sign"](arguments)
        sign = sign.detach()
    return sign * (logits - log_sum.where(logits != -torch.inf, 0)).exp()  # type: ignore[no-any-return]


def where_kept(y: Tensor, given: Arguments) -> Tensor:
    """The positions that the masks leave. A -inf in `y` does not tell."""
    names = "axis", "mask", "causal", "lengths", "window", "device"
    return (
        PRIMITIVES["softmax"]({"x": torch.zeros_like(y), **{name: given[name] for name in names}})
        != 0
    )
