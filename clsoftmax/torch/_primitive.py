"""A plain function with its derivative, and the cheapest way to it in each situation.

The operator serves them all, but costs several times what a small kernel does. So a call goes round
it unless something is watching: to the plain function, or through the lightest `autograd.Function`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from types import NoneType
from typing import Any

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _is_torch_function_mode_enabled, _is_tracing
from torch._C import _len_torch_dispatch_stack as _dispatch_modes
from torch.autograd import Function, forward_ad
from torch.compiler import is_dynamo_compiling
from torch.utils._device import DeviceContext

from .._arrays.torch import NotPlainError
from ._operators import Operator
from ._schema import NUMBERS, Arguments, Schema

Needs = dict[str, Any]  # The shape of each operand whose gradient is wanted.

_PLAIN = Tensor, torch.nn.Parameter


class Primitive(ABC):
    joins_examples = True  # One call with another axis can serve all of a `vmap`'s.

    def __init__(self, plain: Callable[..., Any], lead: str, results: int) -> None:
        """`lead` names the operand that gives a call its shape."""
        self.plain, self.lead, self.schema = plain, lead, Schema(plain)
        self.operands = self.schema.operands
        # Besides tensors, the type of each operand that needs no converting.
        self._ready = {n: float if n in NUMBERS else NoneType for n in self.operands - {lead}}
        self.operator = Operator(self, results)
        # Profiles and errors show this name. `Function.apply` would only add checks for torch.func.
        named = type("Clsoftmax" + plain.__name__.title().replace("_", ""), (_Recorded,), {})
        self._record = super(Function, named).apply  # type: ignore[misc]
        PRIMITIVES[plain.__name__] = self

    @abstractmethod
    def converted(self, arguments: Arguments) -> Arguments:
        """Each operand as a tensor or None, or for one of `NUMBERS` as a float."""

    @abstractmethod
    def blank(self, arguments: Arguments) -> Any:
        """Empty results, for a compiler."""

    @abstractmethod
    def kept(self, arguments: Arguments, results: Any, needs: Collection[str]) -> Arguments:
        """What `pull_back` is given, in a new dictionary."""

    @abstractmethod
    def pull_back(self, kept: Arguments, needs: Needs, cotangents: Sequence[Any]) -> Arguments:
        """The operands' gradients, from the results'. It is linear in those, and differentiable."""

    def recorded(self, arguments: Arguments) -> Any:
        """The results, where a gradient is wanted. It may add to `arguments` for `pull_back`."""
        return self.plain(**arguments)

    def taken_from(self, given: Arguments) -> Arguments:
        return {name: value for name, value in given.items() if name in self.schema.defaults}

    def with_defaults(self, arguments: Arguments) -> Arguments:
        return self.schema.defaults | arguments

    def __call__(self, arguments: Arguments) -> Any:
        if is_watched():
            return self.operator(self.converted(arguments))
        learning = {}
        for name, value in arguments.items():
            if type(value) in _PLAIN:
                if value.requires_grad:
                    learning[name] = value
            elif name in self.operands and type(value) is not self._ready.get(name):
                if isinstance(value, Tensor):  # A subclass.
                    return self.operator(self.converted(arguments))
                return self(self.converted(arguments))
        try:
            if learning and torch.is_grad_enabled():
                return self._record((self, arguments, learning), *learning.values())
            return self.plain(**arguments)
        except NotPlainError:  # The dispatcher may know what to do with it.
            pass
        return self.operator(self.converted(arguments))

    def save(self, ctx: Any, arguments: Arguments, results: Any, wanted: Collection[str]) -> None:
        """Tensors go through `save_for_backward` alone, so that checkpointing can drop them.

        It may compute them again by another route, and so their order must not depend on that.
        """
        kept = self.kept(arguments, results, wanted)
        names = sorted([name for name, value in kept.items() if isinstance(value, Tensor)])
        ctx.save_for_backward(*map(kept.pop, names))
        ctx.set_materialize_grads(False)
        ctx.primitive, ctx.options, ctx.names = self, kept, names
        ctx.needs = {name: arguments[name].shape for name in wanted}

    @staticmethod
    def gradients(ctx: Any, cotangents: Sequence[Any]) -> Arguments:
        if cotangents[0] is None and all(each is None for each in cotangents):
            return {}
        kept = ctx.options.copy()
        kept.update(zip(ctx.names, ctx.saved_tensors))  # noqa: B905 (`strict` is slow)
        return ctx.primitive.pull_back(kept, ctx.needs, cotangents)  # type: ignore[no-any-return]


PRIMITIVES: dict[str, Primitive] = {}


def is_watched() -> bool:
    """By a compiler, a tracer, a transform or a mode, none of which can see a kernel of ours."""
    return bool(
        is_dynamo_compiling()
        or _dispatch_modes()
        or _are_functorch_transforms_active()
        or forward_ad._current_level >= 0
        or _is_tracing()
        or (_is_torch_function_mode_enabled() and not _modes_only_set_a_device())
    )


def _is_lone(number: Any) -> bool:
    return type(number) is not float and number.numel() == 1


def _modes_only_set_a_device() -> bool:
    modes = torch.overrides._get_current_function_mode_stack()
    return all(type(mode) is DeviceContext for mode in modes)


class _Recorded(Function):  # type: ignore[misc]
    """Its inputs are only the tensors that need gradients."""

    @staticmethod
    def forward(ctx: Any, call: tuple[Primitive, Arguments, Arguments], *_: Tensor) -> Any:
        primitive, arguments, learning = call
        results = primitive.recorded(arguments)
        for name in arguments.keys() & NUMBERS:  # A schedule may change one before `backward`.
            if name not in learning and _is_lone(arguments[name]):
                arguments[name] = arguments[name].clone()
        primitive.save(ctx, arguments, results, learning)
        return results

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        return None, *map(Primitive.gradients(ctx, cotangents).get, ctx.needs)
