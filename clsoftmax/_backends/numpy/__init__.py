"""The NumPy backend. It compiles nothing, so it takes whole calls."""

from typing import Any

import numpy as np

from ..._call import Call
from . import activations, losses, rows
from .plain_softmax import is_plain_softmax, plain_softmax
from .tables import Tables


def run(call: Call) -> None:
    if is_plain(call):
        plain_softmax(call.inputs[0].data, call.axes[0], call.outputs[0].data)
        return
    with np.errstate(all="ignore"):
        tables = Tables(call)
        results = _computed(call, tables)
        tables.write(results if isinstance(results, tuple) else (results,))


def is_plain(call: Call) -> bool:
    """Any other call makes tables of float64, which take many times its own memory."""
    return is_plain_softmax(call.operation, call.inputs[0], call.axes, call.temperature)


def takes_rows_in_parts(call: Call) -> bool:
    operation = call.operation
    return not (call.offsets or operation.stage) and (operation.name, "finishing") in rows.STAGES


def _computed(call: Call, tables: Tables) -> Any:
    operation = call.operation
    if operation.activation:
        return activations.FORMULAS[operation.name](operation.activation, **tables.inputs)
    if call.loss:
        return losses.FORMULAS[operation.name](operation, call.loss, **tables.inputs)
    along = rows.Along(call.temperature, call.offsets and call.offsets.data, operation.has("bias"))
    if operation.stage:
        return rows.STAGES[operation.name, operation.stage](along, **tables.inputs)
    return rows.FORMULAS[operation.name](along, **tables.inputs)
