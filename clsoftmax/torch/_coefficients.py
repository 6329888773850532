"""`logsumexp` with coefficients: its sign, and the derivatives that no kernel gives."""

from collections.abc import Collection, Sequence
from functools import wraps
from typing import Any

import torch
from torch import Tensor

from .._ops.logsumexp import logsumexp
from ._primitive import PRIMITIVES, Primitive
from ._rows import Rows, real_type, times
from ._schema import Arguments, Needs
from ._shares import shares_of_sum, where_kept


@wraps(logsumexp, assigned=())
def logsumexp_and_sign(**arguments: Any) -> Any:
    return logsumexp(**arguments, return_sign=True)


class _WithSign(Primitive):
    """An operator has a fixed number of results, so the sign takes another one."""

    def converted(self, arguments: Arguments) -> Arguments:
        return PRIMITIVES["logsumexp"].converted(arguments)

    def blank(self, arguments: Arguments) -> Any:
        result = PRIMITIVES["logsumexp"].blank(arguments)
        return result, torch.empty_like(result)

    def kept(self, arguments: Arguments, results: Any, needs: Collection[str]) -> Arguments:
        return PRIMITIVES["logsumexp"].kept(arguments, results[0], needs)

    def pull_back(self, kept: Arguments, needs: Needs, cotangents: Sequence[Any]) -> Arguments:
        if cotangents[0] is None:
            return {}
        return PRIMITIVES["logsumexp"].pull_back(kept, needs, cotangents[:1])


WITH_SIGN = _WithSign(logsumexp_and_sign, "x", 2)


def coefficients_gradient(given: Arguments) -> Tensor:
    """For each element. A coefficient of 0 has one too, unless its logit is NaN or
    its row has no other.
    """
    x, bias = given["x"], given["bias"]
    rows, real = Rows(x, given), real_type(x, given["dy"])
    is_kept = where_kept(x, given) & (x != -torch.inf)
    is_weighed = given["b"].to(x.device) != 0

    def logits(wanted: Tensor) -> Tensor:
        tempered = x.to(real).where(wanted, 0) / rows.temperature
        return (tempered if bias is None else tempered + bias).where(wanted, -torch.inf)

    share_of = shares_of_sum(given, real if bias is None else torch.promote_types(real, bias.dtype))
    # An infinite one stays out of the graph, where it would make the row's second derivatives NaN.
    constant = share_of(logits(is_kept)).detach()
    shares = share_of(logits(is_kept & (is_weighed | constant.isfinite())))
    shares = constant.where(constant.isinf() & ~is_weighed, shares)
    return times(rows.aligned(given["dy"]), shares)
