"""The NumPy backend. It compiles nothing, so it takes whole calls."""

from math import prod

import numpy as np

from ..._arrays.host import HostView
from ..._call import Call
from . import activations, rows
from .plain_softmax import is_plain_softmax, plain_softmax


def run(call: Call) -> None:
    if is_plain_softmax(call.operation, call.inputs[0], call.axes, call.temperature):
        plain_softmax(call.inputs[0].data, call.axes[0], call.outputs[0].data)
    else:
        _run_in_float64(call)


def _run_in_float64(call: Call) -> None:
    operation, shape = call.operation, call.shape
    others = [axis for axis in range(len(shape)) if axis not in call.axes]
    count, length = prod(shape[i] for i in others), prod(shape[i] for i in call.axes)
    order = (*others, *call.axes)

    def columns_last(view: HostView) -> HostView:
        # A per-row operand may lack the axes, and then is in order already.
        return view.transposed(order) if len(view.shape) == len(shape) else view

    with np.errstate(all="ignore"):
        # Contiguous rows, because NumPy sums only those pairwise.
        tables = {
            operand.name: np.ascontiguousarray(columns_last(view).values(), np.float64).reshape(
                count, 1 if operand.per_row else length
            )
            for operand, view in zip(operation.inputs, call.inputs, strict=True)
        }
        if operation.activation:
            results = activations.FORMULAS[operation.name](operation.activation, **tables)
        else:
            along = rows.Along(call.temperature, call.offsets and call.offsets.data)
            results = rows.FORMULAS[operation.name](along, **tables)

        several = results if isinstance(results, tuple) else (results,)
        for out, result in zip(map(columns_last, call.outputs), several, strict=False):
            result = result.reshape(out.shape)
            out.assign(result + out.values() if call.accumulate else result)
