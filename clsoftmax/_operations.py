"""The operations: their operands, as both the kernels and NumPy see them."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple


class Operand(NamedTuple):
    name: str
    per_row: bool = False
    holds_logits: bool = False


_OUT = Operand("out")


@dataclass(frozen=True, eq=False)
class Operation:
    """`name` is that of a template in cl/ops/ and of a formula in _backends/numpy/.

    `reuses_terms` says that results are made from the terms of the statistic and not from the
    elements, so that the terms are worth keeping.
    """

    name: str
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...] = (_OUT,)
    reuses_terms: bool = False
    activation: str | None = None

    @cached_property
    def lead(self) -> int:
        """Which input gives the call its shape, its kind of array and its queue."""
        return max(i for i, operand in enumerate(self.inputs) if not operand.per_row)

    @property
    def elementwise(self) -> bool:
        """Whether it has no statistic, and so no rows of its own."""
        return self.activation is not None

    @cached_property
    def operands(self) -> tuple[Operand, ...]:
        return self.inputs + self.outputs


_LOGITS = Operand("x", holds_logits=True)
_X, _Y, _DY = Operand("x"), Operand("y"), Operand("dy")
_SUMS = Operand("sums", per_row=True)

SOFTMAX = Operation("softmax", (_LOGITS,), reuses_terms=True)
SEGMENT_SOFTMAX = replace(SOFTMAX)  # The same, but NumPy has no quick way for it.
LOG_SOFTMAX = Operation("log_softmax", (_LOGITS,))
LOGSUMEXP = Operation("logsumexp", (_LOGITS,), (Operand("out", per_row=True),))
SOFTMAX_BACKWARD = Operation("softmax_backward", (_DY, _Y))
LOG_SOFTMAX_BACKWARD = Operation("log_softmax_backward", (_DY, _Y))
LOGSUMEXP_BACKWARD = Operation(
    "logsumexp_backward", (Operand("dy", per_row=True), _LOGITS), reuses_terms=True
)
NORMALIZE = Operation("normalize", (_X,), (_OUT, _SUMS))
NORMALIZE_BACKWARD = Operation("normalize_backward", (_DY, _Y, _SUMS))


# These are cached because operations are told apart by identity.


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
