"""A forward function as a primitive. Its backward function gives the gradient for the logits, and
those for the other operands follow from that.
"""

from collections.abc import Collection, Sequence
from inspect import signature
from typing import Any

import torch
from torch import Tensor

from .._core.operands import Holds
from .._core.operation import Function
from .._runtime.arguments import checked_axes, only_axis, reduced_shape
from ._caps import Cap, is_capped
from ._coefficients import coefficients_gradient
from ._conversion import with_tensors
from ._losses import LOSSES
from ._primitive import Primitive
from ._rows import Rows, real_type
from ._schema import Arguments, Needs
from ._second_derivatives import Backward
from ._sinks import sink_gradient


class Forward(Primitive):
    def __init__(self, function: Function) -> None:
        self._operation, names = function.operation, [*signature(function.forward).parameters]
        super().__init__(function.forward, names[0], len(self._operation.outputs))
        # The backward function gives the gradients of the operands that set the result's type.
        setting = {each.argument or each.name for each in self._operation.inputs if each.sets_type}
        self._direct = [name for name in names if name in setting]
        self._through_backward = *self._direct, "bias", "temperature"
        takes = [*signature(function.backward).parameters]
        self._cotangent, self._keeps_result = takes[0], takes[1] == "y"
        self._backward = Backward(
            function, "y" if self._keeps_result else self.lead, len(self._direct)
        )

    def converted(self, arguments: Arguments) -> Arguments:
        return with_tensors(self.lead, self.operands, arguments)

    def blank(self, arguments: Arguments) -> Any:
        given = self.with_defaults(arguments)
        x, is_reduced = given[self.lead], given.get("reduction", "none") != "none"
        real = torch.float64 if given.get("dtype") is torch.float64 else real_type(x)
        blanks: list[Tensor] = []
        for out in self._operation.outputs:
            asked = None if blanks else given.get("dtype")
            dtype, shape = asked or (real if out.holds is Holds.REALS else x.dtype), x.shape
            if out.per_segment:
                axis = only_axis(checked_axes(given["axis"], x.ndim), "offsets")
                shape = (*shape[:axis], given["offsets"].numel() - 1, *shape[axis + 1 :])
            elif out.per_row:
                axes = checked_axes(given["axis"], x.ndim)
                shape = reduced_shape(shape, axes, given.get("keepdims", False))
            if self._operation.statistic or is_reduced:
                blanks.append(x.new_empty(() if is_reduced else shape, dtype=dtype))
            else:
                blanks.append(torch.empty_like(x, dtype=dtype))
        return (*blanks,) if blanks[1:] else blanks[0]

    def kept(self, arguments: Arguments, results: Any, needs: Collection[str]) -> Arguments:
        x = arguments[self.lead]
        kept = {**arguments, "dtype": gradient_type(x.dtype, arguments, needs)}
        if self._keeps_result:
            if "sink" not in needs:
                kept.pop("bias", None)
                if "temperature" not in needs and "softcap" not in kept:
                    del kept[self.lead]
            if isinstance(results, Tensor):
                kept["y"] = results
            else:
                kept["y"], kept["sums"] = results
        return kept

    def pull_back(self, kept: Arguments, needs: Needs, cotangents: Sequence[Any]) -> Arguments:
        given = {**kept, self._cotangent: cotangents[0]}
        if len(cotangents) > 1:
            return {self.lead: self._through_both_results(given, cotangents[1])}
        if is_capped(kept) and needs.keys() - {self.lead, "sink"}:
            return through_cap(self, kept, needs, cotangents)
        found = {}
        if self.lead in needs or not needs.keys().isdisjoint(self._through_backward):
            gradients = self._backward(self._backward.taken_from(given))
            if len(self._direct) > 1:
                return dict(zip(self._direct, gradients, strict=True))
            found[self.lead] = gradients
        if found.keys() == needs.keys():
            return found
        for name, shape in needs.items():
            if name != self.lead:
                complete = self.with_defaults(given)
                found[name] = self._other_gradient(name, shape, found.get(self.lead), complete)
        return {name: found[name] for name in needs}

    def _other_gradient(self, name: str, shape: Any, dx: Any, given: Arguments) -> Tensor:
        if name == "bias":
            return _bias_gradient(dx, shape, given)
        if name == "temperature":
            return temperature_gradient(dx, given[self.lead], given)
        if name == "b":
            return coefficients_gradient(given).sum_to_size(shape).to(given["b"].device)
        if name == "sink":
            return sink_gradient(self.plain.__name__, given)
        return LOSSES[self.plain.__name__](given).gradient(name)

    def _through_both_results(self, given: Arguments, dsums: Tensor | None) -> Tensor:
        """For `normalize`. An unused slot's results are constants, and so its gradient is 0."""
        y, used = given["y"], given.get("batch_size")
        dx = torch.zeros_like(y, dtype=given["dtype"])
        if given["dy"] is not None:
            dx = self._backward(self._backward.taken_from(given))
        if dsums is not None:
            dx = dx + Rows(y, self.with_defaults(given)).aligned(dsums)
        return dx if used is None else torch.cat([dx[:used], torch.zeros_like(dx[used:])])


def through_cap(
    primitive: Primitive, kept: Arguments, needs: Needs, cotangents: Sequence[Any]
) -> Arguments:
    """Other gradients follow from the capped logits', which takes a call with no cap."""
    given, lead = primitive.with_defaults(kept), primitive.lead
    cap = Cap(given, lead)
    before = {cap.name, *["temperature"] * cap.comes_after_temperature}
    after = {name: shape for name, shape in needs.items() if name not in before}
    uncapped = {name: value for name, value in cap.left_out().items() if name in kept}
    uncapped["dtype"] = torch.promote_types(cap.real, kept["dtype"])
    found = primitive.pull_back(uncapped, after | {lead: given[lead].shape}, cotangents)
    if cap.name in needs:
        found[cap.name] = cap.own_gradient(found[lead])
    found[lead] = cap.logits_gradient(found[lead])
    if "temperature" in before & needs.keys():
        found["temperature"] = temperature_gradient(found[lead], given[lead], given)
    return {name: found[name] for name in needs}


def gradient_type(own: torch.dtype, arguments: Arguments, needs: Collection[str]) -> torch.dtype:
    """The gradients for a bias and a temperature are sums over the logits', which must hold up.

    The bias's lacks the temperature, and float16 has no range for it. The temperature's cancels.
    """
    if "bias" in needs and arguments["bias"].dtype is torch.float64:
        return torch.float64
    if "temperature" in needs or ("bias" in needs and own is torch.float16):
        return torch.promote_types(own, torch.float32)
    return own


def _bias_gradient(dx: Tensor, shape: Any, given: Arguments) -> Tensor:
    if "temperature" not in given:
        return dx.to(torch.promote_types(dx.dtype, given["bias"].dtype)).sum_to_size(shape)
    temperature = given["temperature"]
    if isinstance(temperature, Tensor) and temperature.ndim:
        return (dx * Rows(dx, given).temperature).sum_to_size(shape)
    if isinstance(temperature, Tensor):  # One on the host multiplies anything, with no copy.
        return dx.sum_to_size(shape) * (temperature.cpu() if dx.is_cpu else temperature)
    return dx.sum_to_size(shape) if temperature == 1 else dx.sum_to_size(shape) * temperature


def temperature_gradient(dx: Tensor, x: Tensor, given: Arguments) -> Tensor:
    """An infinite logit stays as it is at any temperature, and a removed one may be NaN."""
    temperature, aligned = given["temperature"], Rows(dx, given).temperature
    pull = (dx * x.nan_to_num(0, 0, 0)).sum_to_size(aligned.shape)
    return (-pull / aligned).reshape(temperature.shape).to(temperature.device)
