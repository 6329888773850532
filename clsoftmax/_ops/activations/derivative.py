"""Derives a traced formula's slope, a step at a time from x forward.

A `where` chooses between its branches' slopes as it does between their values, and zero times
infinity is 0. So a branch that is not taken leaves no NaN, before or after the choice.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .tracing import Step, Tape, Traced


def slope_of(steps: Sequence[Step], parameter_count: int) -> tuple[Step, ...]:
    tape = Tape(most_steps=math.inf)
    values, slopes = tape.replayed(steps, *tape.arguments(parameter_count)), list[Traced]()
    for (primitive, inputs, _), y in zip(steps, values, strict=True):
        operands = [*(values[i] for i in inputs), *(slopes[i] for i in inputs)]
        if primitive.endswith("_value"):  # A named activation, whose parameters are constant.
            own = tape.record(primitive.replace("_value", "_slope"), *operands[: len(inputs)])
            slope = _times(own, slopes[inputs[0]])
        elif y.depends_on_x and primitive in _RULES:
            slope = _RULES[primitive](y, *operands)
        else:
            slope = 0
        slopes.append(tape.traced(slope))
    return tape.leading_to(slopes[-1])


def _times(a: Traced, b: Traced) -> Any:
    for factor, other in (a, b), (b, a):
        if factor.constant in (0, 1):
            return other if factor.constant else factor
        if factor.constant is not None and math.isfinite(factor.constant):
            return a.tape.record("multiply", factor, other)
    return a.tape.record("product", a, b)


def _plus(a: Traced, b: Traced) -> Any:
    return b if a.constant == 0 else a if b.constant == 0 else a.tape.record("add", a, b)


def _negated(a: Traced) -> Any:
    return -a if a.constant is None else a.tape.traced(0 - a.constant)


def _of_power(y: Traced, a: Traced, b: Traced, da: Traced, db: Traced) -> Any:
    lower = a ** (b - 1 if b.constant is None else b.constant - 1)
    return _plus(_times(_times(b, lower), da), _times(_times(y, np.log(a)), db))


def _of_larger(a: Traced, b: Traced, da: Traced, db: Traced) -> Any:
    """A tie takes the mean of the two slopes, as in PyTorch."""
    return np.where(a > b, da, np.where(a < b, db, _plus(da, db) * 0.5))


# Each takes the step's result, its inputs, and their slopes. Comparisons have none.
_RULES: dict[str, Callable[..., Any]] = {
    "x": lambda y: 1,
    "add": lambda y, a, b, da, db: _plus(da, db),
    "subtract": lambda y, a, b, da, db: _plus(da, _negated(db)),
    "negative": lambda y, a, da: _negated(da),
    "multiply": lambda y, a, b, da, db: _plus(_times(da, b), _times(a, db)),
    "divide": lambda y, a, b, da, db: _times(_plus(da, _negated(_times(y, db))), 1 / b),
    "power": _of_power,
    "sqrt": lambda y, a, da: _times(0.5 / y, da),
    "exp": lambda y, a, da: _times(y, da),
    "expm1": lambda y, a, da: _times(np.exp(a), da),
    "log": lambda y, a, da: _times(1 / a, da),
    "log1p": lambda y, a, da: _times(1 / (1 + a), da),
    "sin": lambda y, a, da: _times(np.cos(a), da),
    "cos": lambda y, a, da: _times(np.sin(a), _negated(da)),
    "absolute": lambda y, a, da: np.where(a > 0, da, np.where(a < 0, _negated(da), 0)),
    "maximum": lambda y, a, b, da, db: _of_larger(a, b, da, db),
    "minimum": lambda y, a, b, da, db: _of_larger(b, a, da, db),
    "where": lambda y, condition, a, b, _, da, db: np.where(condition, da, db),
}
