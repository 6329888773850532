"""The one path of every row operation: view, check, place, run, and give the result back."""

from collections.abc import Sequence
from typing import Any

from ._arguments import (
    Axis,
    check_operand,
    check_out,
    checked_axes,
    checked_temperature,
    reduced_shape,
)
from ._arrays import NUMPY, kind_of
from ._arrays.kind import View, is_from_python
from ._backends import numpy as numpy_backend
from ._backends.base import Queue
from ._devices import DeviceSpec
from ._dtypes import FLOAT32, FLOAT64, DType, promote
from ._kernels.launch import launch
from ._operations import Call, Operation
from ._placement import queue_for_host_data, shared_queue
from ._staging import run_staged


def run(
    operation: Operation,
    arrays: Sequence[Any],
    axis: Axis,
    temperature: float,
    out: Any,
    device: DeviceSpec,
    *,
    keepdims: bool = False,
    accumulate: bool = False,
) -> Any:
    if accumulate and out is None:
        raise ValueError("accumulate=True adds to out, but out is None")
    inputs: dict[str, Any] = {
        operand.name: kind_of(array).view(operand.name, array)
        for operand, array in zip(operation.inputs, arrays, strict=True)
    }
    lead_name = operation.inputs[operation.lead].name
    lead = inputs[lead_name]
    views = {lead_name: lead, **inputs}
    if out is not None:
        views["out"] = kind_of(out).view_to_write("out", out)

    axes = checked_axes(axis, len(lead.shape))
    call = Call(operation, axes, checked_temperature(temperature), bool(accumulate))
    row_shape = reduced_shape(lead.shape, axes, keepdims)
    shapes = {each.name: row_shape if each.per_row else lead.shape for each in operation.operands}
    for name, view in views.items():
        check_operand(name, view, shapes[name])

    own_queue = shared_queue(views, device)
    queue = own_queue or queue_for_host_data(list(views.values()), device)
    dtype = _result_dtype(list(inputs.values()), queue)
    if out is None:
        kind = kind_of(arrays[operation.lead])
        result = kind.empty(arrays[operation.lead], lead, shapes["out"], dtype)
        written: Any = kind.view("out", result)
    else:
        result, written = out, views["out"]
        check_out(written, dtype, inputs)
        kind_of(out).note_written(out)

    if 0 in written.shape:
        pass
    elif own_queue is not None:
        launch(own_queue, call, [*inputs.values(), written])
    elif queue is not None:
        run_staged(queue, call, list(inputs.values()), written)
    else:
        numpy_backend.run(call, list(inputs.values()), written)

    # As in NumPy, a new result without axes is a scalar.
    return result[()] if out is None and not written.shape and kind is NUMPY else result


def _result_dtype(inputs: Sequence[View], queue: Queue | None) -> DType:
    has_float64 = queue is None or queue.context.adapter.limits.float64
    # As in NumPy, a lone Python number takes the type of the arrays beside it.
    deciding = [view for view in inputs if view.shape or not is_from_python(view)] or inputs
    dtype = promote([view.dtype if view.dtype.is_float else FLOAT64 for view in deciding])
    return FLOAT32 if dtype is FLOAT64 and not has_float64 else dtype
