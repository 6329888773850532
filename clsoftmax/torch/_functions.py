"""Makes a public function of each forward primitive."""

import re
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any

from .._core.operation import FUNCTIONS
from .._ops.normalize import Normalized
from .._ops.tokens.top_k import TopK
from .._runtime.arguments import checked_flag
from ._coefficients import WITH_SIGN
from ._conversion import class_axis
from ._distributed import over_ranks
from ._distributions import LOGPROBS, LOGPROBS_AND_ENTROPY, Divergence
from ._gradients import Forward
from ._primitive import Primitive
from ._schema import Arguments
from ._top_k import TopKPrimitive

_ALIASES = {"dim": "axis", "keepdim": "keepdims"}
_PAIRS = {"normalize": Normalized, "top_k": TopK}
_OVER_RANKS = "cross_entropy", "token_logprobs"
_PROCESS_GROUP = """\
process_group : torch.distributed.ProcessGroup, optional
    Each of its ranks holds the next run of the classes, and labels count over all of them. Every
    rank gets the whole result.
"""


def _differentiable(primitive: Primitive) -> Callable[..., Any]:
    plain, name = primitive.plain, primitive.plain.__name__
    takes_classes, pair, is_routed = name == "cross_entropy", _PAIRS.get(name), name in _OVER_RANKS
    declared = _signature_of(plain, takes_classes)
    parameters = declared.parameters.values()
    in_order = [each.name for each in parameters if each.kind is not Parameter.KEYWORD_ONLY]
    required = sum(each.default is each.empty for each in parameters)
    spellings = {each.name: each.name for each in parameters}
    spellings |= {alias: own for alias, own in _ALIASES.items() if own in spellings}

    def differentiable(*positional: Any, **keywords: Any) -> Any:
        arguments, count = {}, len(positional)
        for i, name in enumerate(in_order[:count]):
            arguments[name] = positional[i]
        for keyword, value in keywords.items():
            if keyword in spellings:
                arguments[spellings[keyword]] = value
        is_incomplete = count < required and not all([n in arguments for n in in_order[:required]])
        if is_incomplete or len(arguments) != count + len(keywords):
            _refuse(plain.__name__, declared, positional, keywords)
        if takes_classes and arguments.get("axis") is None:
            arguments["axis"] = class_axis(arguments["logits"], arguments["target"])
        if is_routed and ("process_group" in arguments or "return_entropy" in arguments):
            return _routed(primitive, arguments)
        if "return_sign" in arguments and checked_flag("return_sign", arguments.pop("return_sign")):
            result, sign = WITH_SIGN(arguments)
            return result, sign.detach()
        return pair(*primitive(arguments)) if pair else primitive(arguments)

    # `torch.compile` counts recompilations by code object, so each function gets its own.
    differentiable.__code__ = differentiable.__code__.replace(co_name=name)
    differentiable.__name__ = differentiable.__qualname__ = name
    differentiable.__module__ = __package__
    text = re.sub(r"^out : .*\n(?: .*\n)+", "", plain.__doc__ or "", flags=re.MULTILINE)
    if is_routed:
        text = text.replace("\nReturns\n", f"{_PROCESS_GROUP}\nReturns\n")
    differentiable.__doc__ = f"`clsoftmax.{name}`, with gradients and without `out`.\n\n{text}"
    differentiable.__signature__ = declared  # type: ignore[attr-defined]
    return differentiable


def _routed(primitive: Primitive, arguments: Arguments) -> Any:
    if checked_flag("return_entropy", arguments.pop("return_entropy", False)):
        primitive = LOGPROBS_AND_ENTROPY
    group = arguments.pop("process_group", None)
    return primitive(arguments) if group is None else over_ranks(primitive, arguments, group)


def _signature_of(plain: Callable[..., Any], takes_classes: bool) -> Signature:
    """The axis of the classes has no default, since it may depend on the target's shape."""
    parameters = [
        each.replace(default=None) if takes_classes and name == "axis" else each
        for name, each in signature(plain).parameters.items()
        if name != "out"
    ]
    if plain.__name__ in _OVER_RANKS:
        parameters.append(Parameter("process_group", Parameter.KEYWORD_ONLY, default=None))
    return signature(plain).replace(parameters=parameters)


def _refuse(name: str, declared: Signature, positional: Any, keywords: Arguments) -> None:
    for alias, own in _ALIASES.items():
        if alias in keywords and own in declared.parameters:
            if own in keywords:
                raise TypeError(f"{name}() got both {own} and {alias}, which are one argument")
            keywords[own] = keywords.pop(alias)
    try:
        declared.bind(*positional, **keywords)
    except TypeError as error:
        raise TypeError(f"{name}(): {error}") from None


_PARTICULAR = {each.plain.__name__: each for each in (Divergence(), LOGPROBS, TopKPrimitive())}
_USUAL = [Forward(function) for name, function in FUNCTIONS.items() if name not in _PARTICULAR]
_PRIMITIVES = *_USUAL, *_PARTICULAR.values()
DIFFERENTIABLE = {each.plain.__name__: _differentiable(each) for each in _PRIMITIVES}
