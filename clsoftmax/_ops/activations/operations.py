"""The operations that apply an activation, and their formulas for NumPy."""

from functools import cache
from typing import Any

from ..._core.operands import BIAS, OUT, Operand, Parameter
from ..._core.operation import Operation
from ..._host.numpy.rows import Rows, Table
from .definition import product
from .formulas import definition_of


def _activate(rows: Rows, x: Table, **parameters: float) -> Any:
    return rows.operation.activation.computed("value", rows.real, x, *parameters.values())


def _backward(rows: Rows, dy: Table, x: Any = None, y: Any = None, **parameters: float) -> Any:
    role, at = ("slope", x) if y is None else ("slope_from_y", y)
    return product(
        dy, rows.operation.activation.computed(role, rows.real, at, *parameters.values())
    )


def _gated(rows: Rows, up: Table, x: Table, **parameters: float) -> Any:
    return product(_activate(rows, x, **parameters), up)


def _gated_backward(rows: Rows, dy: Table, up: Table, x: Table, **parameters: float) -> Any:
    return product(dy, _backward(rows, up, x, **parameters)), _gated(rows, dy, x, **parameters)


_X, _Y, _DY, _UP = map(Operand, ["x", "y", "dy", "up"])
_PAIR = Operand("out", argument="out[0]"), Operand("dup", argument="out[1]")

# (the operation's name, its inputs, its formula, its outputs)
_FORMS = {
    "value": ("activate", (_X,), _activate, (OUT,)),
    "value with a bias": ("activate", (_X, BIAS), _activate, (OUT,)),
    "slope": ("activate_backward", (_DY, _X), _backward, (OUT,)),
    "slope with a bias": ("activate_backward", (_DY, _X, BIAS), _backward, (OUT,)),
    "slope from y": ("activate_backward", (_DY, _Y), _backward, (OUT,)),
    "gated": ("activate_gated", (_UP, _X), _gated, (OUT,)),
    "gated slopes": ("activate_gated_backward", (_DY, _UP, _X), _gated_backward, _PAIR),
}


@cache
def operation_for(form: str, formula: str, parameter_count: int) -> Operation:
    name, inputs, on_numpy, outputs = _FORMS[form]
    # They are numbered, since a traced formula's names are a user's text.
    parameters = tuple([Parameter(f"parameter{i}") for i in range(parameter_count)])
    definition = definition_of(formula, parameter_count)
    return Operation(name, inputs, on_numpy, None, outputs, parameters, activation=definition)
