"""Cross-entropy as a primitive whose backward pass carries on from its forward call.

That spares it the checks, and a mean the launch that adds up the labels' weights.
"""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor

from .._arrays.torch import NotPlainError
from .._core.operation import FUNCTIONS
from .._ops import loss
from .._ops.cross_entropy import LossSteps
from ._gradients import Forward
from ._primitive import Needs, is_watched
from ._schema import Arguments

_for_steps = itemgetter(*LossSteps.ARGUMENTS)


class CrossEntropyPrimitive(Forward):
    def __init__(self) -> None:
        super().__init__(FUNCTIONS["cross_entropy"])

    def recorded(self, arguments: Arguments) -> Any:
        given = self.with_defaults(arguments)
        steps = LossSteps(*_for_steps(given))
        result = steps.loss(LossSteps.arrays_in(given), given["dtype"])
        # The steps hold these two, and only autograd may keep an operand that is a tensor.
        if type(given["temperature"]) is float and not isinstance(given["logit_softcap"], Tensor):
            arguments["steps"] = steps
        return result

    def pull_back(self, kept: Arguments, needs: Needs, cotangents: Sequence[Any]) -> Arguments:
        steps, dloss = kept.pop("steps", None), cotangents[0]
        is_plain = type(dloss) is Tensor and not (torch.is_grad_enabled() or is_watched())
        if steps and is_plain and needs.keys() == {"logits"}:
            arrays = LossSteps.arrays_in(kept)
            try:
                return {"logits": steps.of_rows(loss.GRADIENT, arrays, kept["dtype"], None, dloss)}
            except NotPlainError:
                pass
        return super().pull_back(kept, needs, cotangents)
