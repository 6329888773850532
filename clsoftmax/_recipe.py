"""What a call's arguments settle, apart from its arrays' addresses and contents."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._arguments import (
    Axis,
    check_operand,
    check_out,
    checked_axes,
    checked_temperature,
    reduced_shape,
)
from ._arrays.kind import View, is_from_python
from ._backends.base import Queue
from ._backends.numpy.plain_softmax import is_plain_softmax
from ._call import Call
from ._devices import DeviceSpec
from ._dtypes import FLOAT32, FLOAT64, DType, promote
from ._operations import Operation
from ._placement import (
    MIN_DEVICE_VALUES,
    MIN_DEVICE_VALUES_OF_PLAIN_SOFTMAX,
    queue_for_host_data,
    shared_queue,
)


class Recipe(NamedTuple):
    operation: Operation
    axes: tuple[int, ...]
    temperature: float
    accumulate: bool
    dtype: DType
    new_shapes: list[tuple[int, ...]]  # Of the results that the caller gave no memory for.
    queue: Queue | None  # None stands for NumPy.

    def call(self, inputs: list[Any], outputs: list[Any]) -> Call:
        return Call(self.operation, inputs, outputs, self.axes, self.temperature, self.accumulate)


def recipe_for(
    operation: Operation,
    inputs: Mapping[str, View],
    given: Mapping[str, View],
    device: DeviceSpec,
    axis: Axis,
    temperature: float,
    keepdims: bool,
    accumulate: bool,
) -> Recipe:
    """Checks the arguments, and chooses where they run. `given` is the caller's output, if any."""
    if accumulate and not given:
        raise ValueError("accumulate=True adds to out, but out is None")
    lead_name, lead = list(inputs.items())[operation.lead]
    axes = checked_axes(axis, len(lead.shape))
    temperature = checked_temperature(temperature)
    row_shape = reduced_shape(lead.shape, axes, keepdims)
    shapes = [row_shape if operand.per_row else lead.shape for operand in operation.operands]
    for (name, view), shape in zip([*inputs.items(), *given.items()], shapes, strict=False):
        check_operand(name, view, shape)

    views: dict[str, Any] = {lead_name: lead, **inputs, **given}
    queue = shared_queue(views, device)
    if queue is None:
        plain = is_plain_softmax(operation, views[lead_name], axes, temperature)
        least = MIN_DEVICE_VALUES_OF_PLAIN_SOFTMAX if plain else MIN_DEVICE_VALUES
        queue = queue_for_host_data([*views.values()], device, least)
    dtype = _result_dtype(list(inputs.values()), queue)
    for name, view in given.items():
        check_out(name, view, dtype)
    new_shapes = shapes[len(inputs) + len(given) :]
    return Recipe(operation, axes, temperature, bool(accumulate), dtype, new_shapes, queue)


def _result_dtype(inputs: Sequence[View], queue: Queue | None) -> DType:
    has_float64 = queue is None or queue.context.adapter.limits.float64
    # As in NumPy, a lone Python number takes the type of the arrays beside it.
    deciding = [view for view in inputs if view.shape or not is_from_python(view)] or inputs
    dtype = promote([view.dtype if view.dtype.is_float else FLOAT64 for view in deciding])
    return FLOAT32 if dtype is FLOAT64 and not has_float64 else dtype
