"""The row operations: their operands, as both the kernels and NumPy see them."""

from dataclasses import dataclass
from typing import NamedTuple


class Operand(NamedTuple):
    name: str
    per_row: bool = False
    holds_logits: bool = False


_OUT = Operand("out")


@dataclass(frozen=True, eq=False)
class Operation:
    """`name` is that of a template in cl/ops/ and of a formula in _backends/numpy.py.

    `reuses_terms` says that results are made from the terms of the statistic, which are then worth
    keeping.
    """

    name: str
    inputs: tuple[Operand, ...]
    out: Operand = _OUT
    reuses_terms: bool = False

    @property
    def lead(self) -> int:
        """Which input gives the call its shape, its kind of array and its queue."""
        return len(self.inputs) - 1

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (*self.inputs, self.out)


class Call(NamedTuple):
    """An operation and its checked options. `axes` are sorted and not negative."""

    operation: Operation
    axes: tuple[int, ...]
    temperature: float
    accumulate: bool


_LOGITS = Operand("x", holds_logits=True)

SOFTMAX = Operation("softmax", (_LOGITS,), reuses_terms=True)
LOG_SOFTMAX = Operation("log_softmax", (_LOGITS,))
LOGSUMEXP = Operation("logsumexp", (_LOGITS,), out=Operand("out", per_row=True))
SOFTMAX_BACKWARD = Operation("softmax_backward", (Operand("dy"), Operand("y")))
LOG_SOFTMAX_BACKWARD = Operation("log_softmax_backward", (Operand("dy"), Operand("y")))
LOGSUMEXP_BACKWARD = Operation(
    "logsumexp_backward", (Operand("dy", per_row=True), _LOGITS), reuses_terms=True
)
