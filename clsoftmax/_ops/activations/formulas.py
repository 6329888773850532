"""An activation's formula as text, which is how it is compared, pickled and passed to PyTorch.

It is a named activation's name, or a traced one's steps, as in "x; constant 2.0; multiply 0 1".
Users' pickles hold it, so every later version must read it.
"""

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from .definition import Definition, Function, product
from .derivative import slope_of
from .named import DEFINITIONS
from .tracing import UFUNCS, Step

_NAMED_PRIMITIVES = {
    f"{name}_{role}": (definition, role)
    for name, definition in DEFINITIONS.items()
    for role in ("value", "slope")
}
_ON_NUMPY: dict[str, Function] = {
    **{name: getattr(np, name) for name in [*UFUNCS, "where"]},
    **{
        name: partial(each.computed, role, float)
        for name, (each, role) in _NAMED_PRIMITIVES.items()
    },
    "product": product,
}


def text_of(steps: Sequence[Step]) -> str:
    words = ([step.primitive, *map(str, step.inputs), step.number] for step in steps)
    return "; ".join(" ".join(each).rstrip() for each in words)


@cache
def definition_of(formula: str, parameter_count: int) -> Definition:
    if formula in DEFINITIONS:
        return DEFINITIONS[formula]
    steps = {"value": tuple([_step_of(*text.split()) for text in formula.split("; ")])}
    steps["slope"] = slope_of(steps["value"], parameter_count)
    named = [_NAMED_PRIMITIVES.get(step.primitive) for step in steps["value"]]
    return Definition(
        "traced",
        partial(_evaluated, steps["value"]),
        partial(_evaluated, steps["slope"]),
        defaults={f"parameter{i}": math.nan for i in range(parameter_count)},  # Its value has them.
        steps=steps,
        uses=tuple(sorted({each[0].name for each in named if each})),
    )


def _step_of(primitive: str, *arguments: str) -> Step:
    """Only known primitives and numbers get through, and so into a kernel's source."""
    if primitive in ("constant", "parameter"):
        return Step(primitive, (), repr((float if primitive == "constant" else int)(*arguments)))
    if primitive != "x" and primitive not in _ON_NUMPY:
        raise ValueError(f"the activation uses {primitive!r:.80}, which this version lacks")
    return Step(primitive, (*map(int, arguments),))


def _evaluated(steps: Sequence[Step], real: Any, x: Any, *parameters: float) -> Any:
    """Each result is dropped after its last use, so that memory does not grow with the formula."""
    last_use = {i: place for place, step in enumerate(steps) for i in step.inputs}
    results: dict[int, Any] = {}
    for place, (primitive, inputs, number) in enumerate(steps):
        if inputs:
            result = _ON_NUMPY[primitive](*[results[i] for i in inputs])
        elif primitive == "parameter":
            result = parameters[int(number)]
        else:
            result = float(number) if number else x
        results = {i: kept for i, kept in results.items() if last_use[i] > place}
        results[place] = np.asarray(result, real).astype(np.float64)
    return results[len(steps) - 1]
