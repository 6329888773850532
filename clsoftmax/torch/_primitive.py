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
from torch.autograd import Function

from .._arrays.torch import NotPlainError
from ._autograd import Recorded
from ._operators import Operator
from ._replays import PLAIN, replayed
from ._schema import NUMBERS, Arguments, Needs, Schema
from ._watchers import is_watched


class Primitive(ABC):
    joins_examples = True  # One call with another axis can serve all of a `vmap`'s.

    def __init__(self, plain: Callable[..., Any], lead: str, results: int) -> None:
        """`lead` names the operand that gives a call its shape."""
        self.plain, self.lead, self.schema, self.result_count = plain, lead, Schema(plain), results
        self.operands = self.schema.operands
        # Besides tensors, the type of each operand that needs no converting.
        self._ready = {n: float if n in NUMBERS else NoneType for n in self.operands - {lead}}
        self.operator = Operator(self, results)
        # Profiles and errors show this name. `Function.apply` would only add checks for torch.func.
        named = type("Clsoftmax" + plain.__name__.title().replace("_", ""), (Recorded,), {})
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

    def taken_from(self, given: Arguments) -> Arguments:
        return {name: value for name, value in given.items() if name in self.schema.defaults}

    def with_defaults(self, arguments: Arguments) -> Arguments:
        return self.schema.defaults | arguments

    def __call__(self, arguments: Arguments) -> Any:
        if is_watched():
            return self.operator(self.converted(arguments))
        learning = {}
        for name, value in arguments.items():
            if type(value) in PLAIN:
                if value.requires_grad:
                    learning[name] = value
            elif name in self.operands and type(value) is not self._ready.get(name):
                if isinstance(value, Tensor):  # A subclass.
                    return self.operator(self.converted(arguments))
                return self(self.converted(arguments))
        try:
            if learning and torch.is_grad_enabled():
                return self._record((self, arguments, learning), *learning.values())
            return replayed(_plain_results, arguments, self)
        except NotPlainError:  # The dispatcher may know what to do with it.
            pass
        return self.operator(self.converted(arguments))


PRIMITIVES: dict[str, Primitive] = {}


def _plain_results(arguments: Arguments, primitive: Primitive) -> Any:
    return primitive.plain(**arguments)
