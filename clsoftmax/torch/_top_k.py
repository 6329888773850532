"""`top_k` as a primitive. Its gradient is a scatter, and for a whole row's values a softmax too."""

from collections.abc import Collection, Sequence
from typing import Any

import torch

from .._ops.tokens.top_k import top_k
from .._runtime.arguments import checked_axes, only_axis
from .._runtime.shapes import check_k
from ._conversion import with_tensors
from ._gradients import temperature_gradient
from ._primitive import PRIMITIVES, Primitive
from ._rows import Rows, real_type, times
from ._schema import Arguments, Needs


class TopKPrimitive(Primitive):
    def __init__(self) -> None:
        super().__init__(top_k, "x", 2)

    def converted(self, arguments: Arguments) -> Arguments:
        return with_tensors(self.lead, self.operands, arguments)

    def blank(self, arguments: Arguments) -> Any:
        given = self.with_defaults(arguments)
        x, shape = given["x"], [*given["x"].shape]
        axis = only_axis(checked_axes(given["axis"], x.ndim), "top_k")
        check_k(given["k"], shape[axis])
        shape[axis] = given["k"]
        return x.new_empty(shape, dtype=given["dtype"]), x.new_empty(shape, dtype=torch.int64)

    def kept(self, arguments: Arguments, results: Any, needs: Collection[str]) -> Arguments:
        return {**arguments, "y": results[0], "indices": results[1]}

    def pull_back(self, kept: Arguments, needs: Needs, cotangents: Sequence[Any]) -> Arguments:
        given = self.with_defaults(kept)
        x, form, indices = given["x"], given["values"], given["indices"]
        rows, real = Rows(x, given), real_type(x, given["y"])
        y, dy, (axis,) = given["y"].to(real), cotangents[0].to(real), rows.axes

        is_probability = form in ("softmax", "renormalized")
        # A removed position, or a -inf, has a constant value.
        dy = dy.where(y != (0 if is_probability else -torch.inf), 0)
        pulls = times(dy, y) if is_probability else dy
        if form == "renormalized":
            pulls = pulls - times(rows.sum(pulls), y)
        dx = torch.zeros_like(x, dtype=real).scatter(axis, indices, pulls)
        if form in ("softmax", "log_softmax"):
            softmax = PRIMITIVES["softmax"]
            p = softmax(softmax.taken_from(kept) | {"dtype": real})
            dx = dx - times(rows.sum(pulls), p)
        dx = dx / rows.temperature

        found = {"x": dx.to(x.dtype)}
        if "temperature" in needs:
            found["temperature"] = temperature_gradient(dx, x, given)
        return {name: found[name] for name in needs}
