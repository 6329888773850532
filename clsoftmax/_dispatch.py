"""The one path of every operation: view, check, place, run, and give the result back."""

from collections.abc import Mapping, Sequence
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
from ._call import Call
from ._devices import DeviceSpec
from ._dtypes import FLOAT32, FLOAT64, DType, promote
from ._operations import Operation
from ._placement import queue_for_host_data, shared_queue
from ._staging import run_on


class Job:
    """A call whose arguments are checked, whose place is chosen and whose results have memory.

    `arrays` holds the inputs in the operation's order, under the names that messages give them.
    Nothing is written until `run`.
    """

    def __init__(
        self,
        operation: Operation,
        arrays: Mapping[str, Any],
        out: Any,
        device: DeviceSpec,
        axis: Axis = None,
        temperature: float = 1.0,
        *,
        keepdims: bool = False,
        accumulate: bool = False,
        out_name: str = "out",
    ) -> None:
        if accumulate and out is None:
            raise ValueError("accumulate=True adds to out, but out is None")
        inputs = {name: kind_of(array).view(name, array) for name, array in arrays.items()}
        lead_name = list(inputs)[operation.lead]
        like, lead = arrays[lead_name], inputs[lead_name]
        given = {} if out is None else {out_name: kind_of(out).view_to_write(out_name, out)}

        axes = checked_axes(axis, len(lead.shape))
        temperature = checked_temperature(temperature)
        row_shape = reduced_shape(lead.shape, axes, keepdims)
        shapes = [row_shape if operand.per_row else lead.shape for operand in operation.operands]
        for (name, view), shape in zip([*inputs.items(), *given.items()], shapes, strict=False):
            check_operand(name, view, shape)

        views: dict[str, Any] = {lead_name: lead, **inputs, **given}
        self._queue = shared_queue(views, device) or queue_for_host_data([*views.values()], device)
        dtype = _result_dtype(list(inputs.values()), self._queue)
        for name, view in given.items():
            check_out(name, view, dtype, inputs)

        self._out, self._kind = out, kind_of(like)
        empty = self._kind.empty_like if operation.elementwise else self._kind.empty
        self._new = [
            empty(like, lead, shape, dtype) for shape in shapes[len(inputs) + len(given) :]
        ]
        outputs = [*given.values(), *(self._kind.view("out", array) for array in self._new)]
        self.call = Call(
            operation, [*inputs.values()], outputs, axes, temperature, bool(accumulate)
        )

    def run(self, *parts: Call) -> Any:
        """Runs the call, or the `parts` that it was cut into. Several results come as a list."""
        if self._out is not None:
            kind_of(self._out).note_written(self._out)
        for call in parts or [self.call]:
            if all(0 in view.shape for view in call.outputs):
                continue
            if self._queue is None:
                numpy_backend.run(call)
            else:
                run_on(self._queue, call)

        # As in NumPy, a new result without axes is a scalar.
        results = [new[()] if self._kind is NUMPY and not new.shape else new for new in self._new]
        if self._out is not None:
            results.insert(0, self._out)
        return results if len(results) > 1 else results[0]


def _result_dtype(inputs: Sequence[View], queue: Queue | None) -> DType:
    has_float64 = queue is None or queue.context.adapter.limits.float64
    # As in NumPy, a lone Python number takes the type of the arrays beside it.
    deciding = [view for view in inputs if view.shape or not is_from_python(view)] or inputs
    dtype = promote([view.dtype if view.dtype.is_float else FLOAT64 for view in deciding])
    return FLOAT32 if dtype is FLOAT64 and not has_float64 else dtype
