"""The operations: their operands, as both the kernels and NumPy see them."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal

from ._operands import Holds, Operand, Span
from ._statistics import Statistic

_OUT = Operand("out")

Causal = bool | Literal["end", "lengths"]


@dataclass(frozen=True, eq=False)
class Operation:
    """`name` is that of a template in cl/ops/ and of a formula in _backends/numpy/.

    `reuses_terms` says that results are made from the terms of the statistic and not from the
    elements, so that the terms are worth keeping. A `stage` is a template in cl/stages/.
    """

    name: str
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...] = (_OUT,)
    reuses_terms: bool = False
    statistic: Statistic = Statistic.SUM
    removed: float = 0  # The result at a removed position: 0 or -inf.
    activation: str | None = None
    causal: Causal = False
    of_loss: bool = False  # Whether its calls have `LossSettings`.
    smoothed: bool = False
    stage: Literal["gathering", "finishing"] | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.activation}" if self.activation else self.name

    @property
    def statistic_reals(self) -> int:
        """What plans leave room for. Kernels assert that theirs fits."""
        return max(len(self.statistic.fields), 3)

    @cached_property
    def lead(self) -> int:
        """Which input gives the call its shape, its kind of array and its queue."""
        return max(i for i, each in enumerate(self.inputs) if each.per_element and each.sets_type)

    @property
    def elementwise(self) -> bool:
        """Whether it has no statistic, and so no rows of its own."""
        return self.activation is not None

    @cached_property
    def operands(self) -> tuple[Operand, ...]:
        return self.inputs + self.outputs

    def has(self, name: str) -> bool:
        return any(operand.name == name for operand in self.operands)

    @cached_property
    def shortens_rows(self) -> bool:
        return bool(self.causal) or self.has("lengths")

    @cached_property
    def marked(self) -> bool:
        """Whether elements must be told where in their row they lie."""
        return self.shortens_rows or self.smoothed or self.has("label")

    @cached_property
    def adjusted(self) -> bool:
        return self.marked or any(each.per_element and not each.sets_type for each in self.inputs)


_LOGITS = Operand("x", holds=Holds.LOGITS)
_X, _Y, _DY = Operand("x"), Operand("y"), Operand("dy")
_SUMS, _ROW_OUT = Operand("sums", Span.ROW, Holds.REALS), Operand("out", Span.ROW)

SOFTMAX = Operation("softmax", (_LOGITS,), reuses_terms=True, statistic=Statistic.WEIGHTS)
SEGMENT_SOFTMAX = replace(SOFTMAX)  # The same, but NumPy has no quick way for it.
LOG_SOFTMAX = Operation(
    "log_softmax", (_LOGITS,), statistic=Statistic.LOG_WEIGHTS, removed=-math.inf
)
LOGSUMEXP = Operation("logsumexp", (_LOGITS,), (_ROW_OUT,), statistic=Statistic.LOG_WEIGHTS)
SOFTMAX_BACKWARD = Operation("softmax_backward", (_DY, _Y))
LOG_SOFTMAX_BACKWARD = Operation("log_softmax_backward", (_DY, _Y))
LOGSUMEXP_BACKWARD = replace(
    SOFTMAX, name="logsumexp_backward", inputs=(Operand("dy", Span.ROW), _LOGITS)
)
NORMALIZE = Operation("normalize", (_X,), (_OUT, _SUMS))
NORMALIZE_BACKWARD = Operation("normalize_backward", (_DY, _Y, _SUMS))


def _real_per_row(name: str) -> Operand:
    return Operand(name, Span.ROW, Holds.REALS, broadcasts=True)


# The inputs that a call may add to an operation.
BIAS = Operand("bias", holds=Holds.REALS, broadcasts=True)
MASK = Operand("mask", holds=Holds.FLAGS, broadcasts=True)
LENGTHS = Operand("lengths", Span.ROW, Holds.COLUMNS, broadcasts=True)
LABEL = Operand("label", Span.ROW, Holds.COLUMNS)
PROBABILITIES = Operand("target", holds=Holds.REALS)
WEIGHTS = Operand("weight", Span.CLASS, Holds.REALS, broadcasts=True)
WEIGHT_TABLE = Operand("weight", Span.TABLE, Holds.REALS)
DLOSS, TOTAL_WEIGHT = _real_per_row("dloss"), _real_per_row("total_weight")

# A loss takes LABEL or PROBABILITIES too.
ROW_LOSSES = Operation(
    "cross_entropy",
    (_LOGITS,),
    (_real_per_row("out"),),
    statistic=Statistic.WITH_TARGETS,
    of_loss=True,
)
LOSS_GRADIENT = replace(ROW_LOSSES, outputs=(_OUT,), reuses_terms=True)
GRADIENT_AND_LOSSES = replace(LOSS_GRADIENT, outputs=(_OUT, _real_per_row("losses")))
_LABELS = Operand("labels", holds=Holds.LABELS)
LABELS_WEIGHT = Operation("labels_weight", (_LABELS,), (_ROW_OUT,), of_loss=True)
TOTAL_LOSS = Operation("total_loss", (Operand("losses"),), (_ROW_OUT,), of_loss=True)


# These are cached because operations are told apart by identity.


@cache
def extended(
    operation: Operation, *inputs: Operand, causal: Causal = False, smoothed: bool = False
) -> Operation:
    if not (inputs or causal):
        return operation
    # A gradient needs these two beside the terms, which in place might have overwritten them.
    reuses_terms = operation.reuses_terms and not {PROBABILITIES, WEIGHTS} & {*inputs}
    inputs = operation.inputs + inputs
    return replace(
        operation, inputs=inputs, reuses_terms=reuses_terms, causal=causal, smoothed=smoothed
    )


@cache
def gathering(operation: Operation) -> Operation:
    """For a part of a row. Its outputs are the fields of the part's statistic."""
    outputs = tuple(map(_real_per_row, ["out", *operation.statistic.sums]))
    return replace(operation, outputs=outputs, reuses_terms=False, stage="gathering")


@cache
def finishing(operation: Operation) -> Operation:
    """For a part of a row. Its last inputs are the fields of the whole row's statistic."""
    inputs = operation.inputs + tuple(map(_real_per_row, operation.statistic.fields))
    return replace(operation, inputs=inputs, stage="finishing")


@cache
def for_unused_slots(operation: Operation) -> Operation:
    return replace(operation, name="unused_slots")


@cache
def activate(activation: str) -> Operation:
    return Operation("activate", (_X,), activation=activation)


@cache
def activate_backward(activation: str, source: str) -> Operation:
    """`source` is "x" or "y": what the slope is found from."""
    return Operation("activate_backward", (_DY, Operand(source)), activation=activation)
