"""`kl_divergence` and `token_logprobs` as primitives, whose backward functions take other forms."""

from collections.abc import Collection, Sequence
from functools import wraps
from typing import Any

import torch
from torch import Tensor

from .._core.operation import FUNCTIONS
from .._runtime.arguments import checked_axes, reduced_shape
from ._caps import is_capped
from ._conversion import with_tensors
from ._gradients import gradient_type, temperature_gradient, through_cap
from ._primitive import Primitive
from ._rows import real_type
from ._schema import Arguments, Needs
from ._second_derivatives import Backward

_DIVERGENCE, _LOGPROBS = FUNCTIONS["kl_divergence"], FUNCTIONS["token_logprobs"]


class _OfLogits(Primitive):
    def converted(self, arguments: Arguments) -> Arguments:
        return with_tensors(self.lead, self.operands, arguments)

    def _blank_of(self, given: Arguments, shape: Any = None) -> Tensor:
        """With a value for each row, unless it is told another shape."""
        x = given[self.lead]
        if shape is None:
            axes = checked_axes(given["axis"], x.ndim)
            shape = reduced_shape(x.shape, axes, given.get("keepdims", False))
        return x.new_empty(shape, dtype=given["dtype"] or real_type(x))


class Divergence(_OfLogits):
    def __init__(self) -> None:
        super().__init__(_DIVERGENCE.forward, "p_logits", 1)
        self._backward = Backward(_DIVERGENCE, self.lead, 1)

    def blank(self, arguments: Arguments) -> Any:
        return self._blank_of(self.with_defaults(arguments))

    def kept(self, arguments: Arguments, results: Any, needs: Collection[str]) -> Arguments:
        return {**arguments}

    def pull_back(self, kept: Arguments, needs: Needs, cotangents: Sequence[Any]) -> Arguments:
        found = {}
        for wrt in "p", "q":
            if (name := f"{wrt}_logits") in needs or "temperature" in needs:
                own = kept[name].dtype if kept[name].is_floating_point() else torch.float64
                asked = {"dy": cotangents[0], "wrt": wrt, "dtype": gradient_type(own, kept, needs)}
                found[name] = self._backward(kept | asked)
        if "temperature" in needs:
            given = self.with_defaults(kept)
            parts = [temperature_gradient(dx, kept[name], given) for name, dx in found.items()]
            found["temperature"] = parts[0] + parts[1]
        return {name: found[name] for name in needs}


class _Logprobs(_OfLogits):
    """An operator has a fixed number of results, so the entropy takes another one."""

    def __init__(self, plain: Any, results: int, backward: Backward) -> None:
        super().__init__(plain, "logits", results)
        self._has_entropy, self._backward = results > 1, backward

    def blank(self, arguments: Arguments) -> Any:
        given = self.with_defaults(arguments)
        logprobs = self._blank_of(given, given["tokens"].shape)
        return (logprobs, self._blank_of(given)) if self._has_entropy else logprobs

    def kept(self, arguments: Arguments, results: Any, needs: Collection[str]) -> Arguments:
        return {**arguments, "dtype": gradient_type(arguments["logits"].dtype, arguments, needs)}

    def pull_back(self, kept: Arguments, needs: Needs, cotangents: Sequence[Any]) -> Arguments:
        if is_capped(kept) and needs.keys() != {"logits"}:
            return through_cap(self, kept, needs, cotangents)
        dlogprobs, dentropy = (*cotangents, None)[:2]
        if dlogprobs is None:
            dlogprobs = cotangents[1].new_zeros(kept["tokens"].shape)
        found = {"logits": self._backward(kept | {"dlogprobs": dlogprobs, "dentropy": dentropy})}
        if "temperature" in needs:
            given = self.with_defaults(kept)
            found["temperature"] = temperature_gradient(found["logits"], kept["logits"], given)
        return {name: found[name] for name in needs}


@wraps(_LOGPROBS.forward, assigned=())
def token_logprobs_and_entropy(**arguments: Any) -> Any:
    return _LOGPROBS.forward(**arguments, return_entropy=True)


_BACKWARD = Backward(_LOGPROBS, "logits", 1)
LOGPROBS = _Logprobs(_LOGPROBS.forward, 1, _BACKWARD)
LOGPROBS_AND_ENTROPY = _Logprobs(token_logprobs_and_entropy, 2, _BACKWARD)
