"""How an operation is declared, to kernels and to NumPy alike, and the registry of all of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from .operands import OFFSETS, OUT, Operand, Parameter, Span, real_per_row


class Statistic(NamedTuple):
    """What is gathered over a row: a maximum, and these sums of terms measured against it.

    `rebase(rows, chunks, maximum)` is its merge on the host. From the fields of a row's chunks, it
    gives every sum as measured against the whole row's maximum, and so ready to be added up.
    """

    sums: tuple[str, ...]
    rebase: Callable[..., dict[str, Any]]
    raised: tuple[str, ...] = ()  # The sums that kernels hold RAISED_BY times too large.
    is_compensated: bool = False  # Adding two of them is more than adding each sum.
    is_abridged: bool = False  # Its sums fit in one, and its results are logs of a sum or share.
    maxima: tuple[str, ...] = ("maximum",)  # With several, `rebase` is given each.

    @property
    def fields(self) -> tuple[str, ...]:
        return (*self.maxima, *self.sums)

    def record(self, real: Any) -> np.dtype[Any]:
        return np.dtype([(name, real) for name in self.fields])


@dataclass(frozen=True, eq=False)
class Operation:
    """Operations are told apart by identity, so whatever derives one from another is cached.

    `formula(rows, **inputs, **parameters)` computes on NumPy's tables of float64, and
    `shortcut(x, axes, out)` is a quicker one for a float32 or float64 call with no options.
    """

    name: str
    inputs: tuple[Operand, ...]
    formula: Any
    statistic: Any = None  # Without one, elements stand alone and there are no rows.
    outputs: tuple[Operand, ...] = (OUT,)
    parameters: tuple[Parameter, ...] = ()
    shares_template: str = ""  # Its template in cl/ops/, if that has another name.
    shortcut: Any = None
    reuses_terms: bool = False  # Results are made from the statistic's terms, not the elements.
    allows_coarse_exp: bool = False  # Its bound lets 16-bit logits take a quicker exponential.
    removed: float | None = 0  # The result at a removed position, unless the formula gives it.
    on_tokens: bool = False  # It has kernels of its own, in cl/tokens/, which need whole rows.
    looks_up: bool = (
        False  # Its kernel, in cl/lookups/, touches only the columns that a list names.
    )
    is_gradient: bool = False  # Its result goes back through any cap on the logits.
    activation: Any = None  # Its `Definition`, from a layer above this one.
    # A call's options settle the rest.
    limited: bool = False  # The affine index "limit" is the most columns that a row keeps.
    windowed: bool = False  # The affine index "window" removes a row's first columns too.
    smoothed: bool = False
    low_cap: bool = False  # An error in proportion to the cap is small beside 16-bit logits' own.
    extreme_temperature: bool = False
    phase: Literal["gathering", "finishing"] | None = None  # A template in cl/phases/.

    def __str__(self) -> str:
        return f"{self.name} {self.activation.name}" if self.activation else self.name

    @property
    def template(self) -> str:
        return self.shares_template or self.name

    @property
    def statistic_reals(self) -> int:
        """What plans leave room for. Kernels assert that theirs fits."""
        return max(len(self.statistic.fields), 3) if self.statistic else 0

    @cached_property
    def has_total(self) -> bool:
        """Whether elements stand alone, but for a last output that is a sum over them all."""
        return not self.statistic and self.outputs[-1].per_row

    @cached_property
    def lead(self) -> int:
        """Which input gives the call its shape, its kind of array and its queue."""
        return max(i for i, each in enumerate(self.inputs) if each.per_element and each.sets_type)

    @cached_property
    def operands(self) -> tuple[Operand, ...]:
        return self.inputs + self.outputs

    def has(self, name: str) -> bool:
        return name in self._names

    @cached_property
    def _names(self) -> set[str]:
        return {each.name for each in self.operands} | {each.name for each in self.parameters}

    @cached_property
    def cap(self) -> str | None:
        """The name of the parameter that caps its logits."""
        return next(filter(self.has, ["softcap", "logit_softcap"]), None)

    @cached_property
    def has_slopes(self) -> bool:
        return self.is_gradient and bool(self.cap)

    @cached_property
    def tempers_first(self) -> bool:
        """Whether the temperature has divided the logits before the operation sees them."""
        return self.has("bias") or self.has("softcap")

    @cached_property
    def shortens_rows(self) -> bool:
        return self.limited or self.has("lengths")

    @cached_property
    def bounded(self) -> bool:
        """Whether rows have a valid length or a label, so that elements must know their columns."""
        return self.shortens_rows or self.smoothed or self.has("label")

    @cached_property
    def adjusted(self) -> bool:
        others = [each for each in self.inputs if each.per_element and not each.sets_type]
        return self.bounded or bool(self.cap or others)


@cache
def extended(operation: Operation, *inputs: Operand, **changes: Any) -> Operation:
    """With more inputs, or other values in some fields."""
    if not inputs and all(getattr(operation, name) == value for name, value in changes.items()):
        return operation
    return replace(operation, inputs=operation.inputs + inputs, shortcut=None, **changes)


@cache
def segmented(operation: Operation) -> Operation:
    """Each segment of a row takes the place of a row."""
    return extended(_respanned(operation, Span.ROW, Span.SEGMENT), OFFSETS)


@cache
def unsegmented(operation: Operation) -> Operation:
    inputs = tuple([each for each in operation.inputs if each != OFFSETS])
    return _respanned(replace(operation, inputs=inputs), Span.SEGMENT, Span.ROW)


def _respanned(operation: Operation, old: Span, new: Span) -> Operation:
    inputs, outputs = (
        tuple([each._replace(span=new) if each.span is old else each for each in operands])
        for operands in (operation.inputs, operation.outputs)
    )
    return replace(operation, inputs=inputs, outputs=outputs)


@cache
def gathering(operation: Operation) -> Operation:
    """For a chunk of a row. Its outputs are the fields of the chunk's statistic."""
    outputs = tuple(map(real_per_row, ["out", *operation.statistic.fields[1:]]))
    return extended(operation, outputs=outputs, reuses_terms=False, phase="gathering")


@cache
def finishing(operation: Operation) -> Operation:
    """For a chunk of a row. Its last inputs are the fields of the whole row's statistic."""
    return extended(operation, *map(real_per_row, operation.statistic.fields), phase="finishing")


class Function(NamedTuple):
    """A public function, the one that gives its gradient, and the operation behind the first."""

    forward: Callable[..., Any]
    backward: Callable[..., Any]
    operation: Operation


# PyTorch's operators, `--check` and the tests' matrix read the first, and Dask's workers the other.
FUNCTIONS: dict[str, Function] = {}
OPERATIONS: dict[str, Operation] = {}


def register(forward: Any, backward: Any, *operations: Operation) -> None:
    FUNCTIONS[forward.__name__] = Function(forward, backward, operations[0])
    for operation in operations:
        OPERATIONS.setdefault(operation.name, operation)
