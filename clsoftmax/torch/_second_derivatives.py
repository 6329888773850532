"""A backward function as a primitive. Its value is always the kernel's. To be differentiated, it is
written out in PyTorch's own operations, which also gives its forward function forward mode.
"""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

from .._core.operation import Function
from ._caps import Cap, is_capped
from ._coefficients import coefficients_gradient
from ._losses import CrossEntropy
from ._primitive import PRIMITIVES, Primitive
from ._rows import Rows, real_type, times
from ._schema import Arguments, Needs
from ._shares import where_kept


class Backward(Primitive):
    def __init__(self, function: Function, lead: str, results: int) -> None:
        super().__init__(function.backward, lead, results)
        self._function, self._count = function, results

    def converted(self, arguments: Arguments) -> Arguments:
        return arguments  # They come from the forward call and from autograd.

    def blank(self, arguments: Arguments) -> Any:
        model, dtype = arguments[self.lead], arguments.get("dtype")
        if self._function.operation.statistic:
            return model.new_empty(model.shape, dtype=dtype)
        blanks = tuple([torch.empty_like(model, dtype=dtype) for _ in range(self._count)])
        return blanks if blanks[1:] else blanks[0]

    def kept(self, arguments: Arguments, results: Any, needs: Collection[str]) -> Arguments:
        return {**arguments}

    def pull_back(self, kept: Arguments, needs: Needs, cotangents: Sequence[Any]) -> Arguments:
        name, given = self._function.forward.__name__, self.with_defaults(kept)
        if name not in _FORMULAS:
            raise NotImplementedError(
                f"clsoftmax.torch.{name} has no second derivative and no forward mode; "
                f"only {', '.join(_FORMULAS)} have them"
            )

        def gradient(varied: Arguments) -> Tensor:
            if is_capped(given):
                cap = Cap(given | varied, "logits" if "logits" in given else "x")
                return cap.logits_gradient(_FORMULAS[name](cap.left_out())).to(given["dtype"])
            return _FORMULAS[name](given | varied).to(given["dtype"])

        _, pull = torch.func.vjp(gradient, {operand: given[operand] for operand in needs})
        return pull(*cotangents)[0]  # type: ignore[no-any-return]


# Each masks its result as well as `dy`, so that no NaN comes in from either side.


def _softmax_backward(given: Arguments) -> Tensor:
    y = given["y"].to(real_type(given["y"]))
    rows, dy = Rows(y, given), given["dy"].where(y != 0, 0)
    return (y * (dy - rows.sum(dy * y))).where(y != 0, 0) / rows.temperature


def _log_softmax_backward(given: Arguments) -> Tensor:
    y = given["y"].to(real_type(given["y"]))
    stays = where_kept(y, given)  # A logit of -inf has a gradient.
    rows, dy = Rows(y, given), given["dy"].to(y).where(stays, 0)
    return (dy - times(rows.sum(dy), y.exp())).where(stays, 0) / rows.temperature


def _logsumexp_backward(given: Arguments) -> Tensor:
    if given["b"] is not None:
        b = given["b"].to(given["x"].device)
        return times(b, coefficients_gradient(given)) / Rows(given["x"], given).temperature
    softmax, real = PRIMITIVES["softmax"], real_type(given["x"], given["dy"])
    p = softmax(softmax.taken_from(given) | {"dtype": real})
    rows = Rows(p, given)
    return times(rows.aligned(given["dy"]), p).where(p != 0, 0) / rows.temperature


def _cross_entropy_backward(given: Arguments) -> Tensor:
    loss = CrossEntropy(given)
    p, q = loss.of_logits("softmax"), loss.weight * loss.smoothed
    mass = loss.rows.sum(q)
    if isinstance(loss.z_loss, Tensor) or loss.z_loss:
        mass = mass + 2 * loss.z_loss * loss.of_logits("logsumexp", keepdims=True)
    matters = (p != 0) | (q != 0)
    slopes = (p * mass - q) / loss.rows.temperature
    return times(loss.factor, slopes).where(matters & loss.counted, 0)


_FORMULAS = {
    "softmax": _softmax_backward,
    "log_softmax": _log_softmax_backward,
    "logsumexp": _logsumexp_backward,
    "cross_entropy": _cross_entropy_backward,
}
