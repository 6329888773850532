"""Differentiable versions of clsoftmax's functions, for CPU and CUDA tensors.

They take the same arguments, less `out`, and work under `torch.compile` and in CUDA graphs. Their
gradients cannot be differentiated again.
"""

import re
from collections.abc import Callable
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Any

from torch import Tensor

from .._core.operation import FUNCTIONS, Function
from ._conversion import converted
from ._operators import operator_for


def _differentiable(function: Function) -> Callable[..., Tensor]:
    forward, operator = function.forward, operator_for(function)
    parameters = [each for name, each in signature(forward).parameters.items() if name != "out"]
    if function.operation.name == "cross_entropy":  # Its axis may depend on its target's shape.
        parameters = [p.replace(default=None) if p.name == "axis" else p for p in parameters]
    declared = signature(forward).replace(parameters=parameters)
    names = [each.name for each in parameters if each.kind is not Parameter.KEYWORD_ONLY]
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}

    def differentiable(*positional: Any, **keywords: Any) -> Tensor:
        given = {name: value for name, value in zip(names, positional)}  # noqa: B905
        arguments = {**defaults, **given, **keywords}
        repeated = len({**given, **keywords}) != len(positional) + len(keywords)
        if repeated or sorted(arguments) != sorted(names_of_all):
            declared.bind(*positional, **keywords)  # It says what is wrong, but is slow.
        return operator(**converted(names[0], arguments))

    names_of_all, name = [each.name for each in parameters], forward.__name__
    # `torch.compile` counts recompilations by code object, so each function gets its own.
    differentiable.__code__ = differentiable.__code__.replace(co_name=name)
    differentiable.__name__ = differentiable.__qualname__ = name
    plain = re.sub(r"^out : .*\n(?: .*\n)+", "", forward.__doc__ or "", flags=re.MULTILINE)
    differentiable.__doc__ = f"`clsoftmax.{name}`, with gradients and without `out`.\n\n{plain}"
    differentiable.__signature__ = declared  # type: ignore[attr-defined]
    return differentiable


# An operator has one result.
__all__ = [name for name, each in FUNCTIONS.items() if len(each.operation.outputs) == 1]
globals().update({name: _differentiable(FUNCTIONS[name]) for name in __all__})

if TYPE_CHECKING:

    def __getattr__(name: str) -> Callable[..., Tensor]: ...
