"""What a call's arguments settle, apart from its arrays' addresses and contents."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ._arguments import (
    Axis,
    check_operand,
    check_out,
    checked_axes,
    checked_flag,
    checked_temperature,
    only_axis,
)
from ._arrays.host import HostView
from ._arrays.kind import View, is_from_python
from ._backends.base import Queue
from ._backends.numpy.plain_softmax import is_plain_softmax
from ._call import Call, LossSettings, Ramp
from ._devices import DeviceSpec, spec_or_default
from ._dtypes import FLOAT32, FLOAT64, DType, promote
from ._fitting import Frame, fitted
from ._masking import causal_ramps, check_order_of_mask
from ._operands import Holds, Operand
from ._operations import Operation
from ._placement import (
    MIN_DEVICE_VALUES,
    MIN_DEVICE_VALUES_OF_PLAIN_SOFTMAX,
    queue_for_host_data,
    shared_queue,
)


class Recipe(NamedTuple):
    operation: Operation
    frame: Frame
    temperature: float
    accumulate: bool
    ramps: tuple[Ramp, ...]
    new: list[tuple[tuple[int, ...], DType]]  # The results that the caller gave no memory for.
    like: str  # The input whose kind of array they are.
    queue: Queue | None  # None stands for NumPy.
    may_fall_back: bool  # The caller neither named its device nor put the arrays there.

    def call(self, inputs: list[Any], outputs: list[Any]) -> Call:
        options = self.temperature, self.accumulate, self.ramps, self.frame.loss
        return Call(self.operation, inputs, outputs, self.frame.axes, *options)


def recipe_for(
    operation: Operation,
    inputs: Mapping[str, View],
    given: Mapping[str, View],
    device: DeviceSpec,
    axis: Axis,
    temperature: float,
    keepdims: bool = False,
    accumulate: bool = False,
    loss: LossSettings | None = None,
) -> tuple[Recipe, dict[str, View]]:
    """Checks the arguments, and chooses where they run. `given` is the caller's output, if any.

    It also gives the inputs, fitted.
    """
    keepdims, accumulate = (
        checked_flag("keepdims", keepdims),
        checked_flag("accumulate", accumulate),
    )
    if accumulate and not given:
        raise ValueError("accumulate=True adds to out, but out is None")
    lead_name, lead = list(inputs.items())[operation.lead]
    frame = Frame(lead.shape, checked_axes(axis, len(lead.shape)), keepdims, loss)
    temperature = checked_temperature(temperature)
    if operation.has("lengths"):
        only_axis(frame.axes, "lengths")
    operands = dict(zip(inputs, operation.inputs, strict=True))
    deciding = _deciding_type(operands, inputs)
    inputs = {name: fitted(name, view, operands[name], frame) for name, view in inputs.items()}
    if "mask" in inputs:
        check_order_of_mask(inputs["mask"], lead_name, lead)
    ramps = causal_ramps(operation.causal, frame, inputs.get("lengths")) if operation.causal else ()
    for name, view in given.items():
        check_operand(name, view, frame.shape_of(operation.outputs[0]))

    views: dict[str, Any] = {lead_name: lead, **inputs, **given}
    staying = {
        name: view for name, view in views.items() if not _is_sent(view, operands.get(name))
    } or views
    queue = shared_queue(staying, device, views.values())
    may_fall_back = queue is None and spec_or_default(device) is None
    if queue is None:
        plain = is_plain_softmax(operation, views[lead_name], frame.axes, temperature)
        least = MIN_DEVICE_VALUES_OF_PLAIN_SOFTMAX if plain else MIN_DEVICE_VALUES
        queue = queue_for_host_data([*views.values()], device, least)
        staying = views

    dtype = _result_dtype(deciding.values(), queue)
    results = [
        (frame.shape_of(each), promote([dtype, FLOAT32]) if each.holds is Holds.REALS else dtype)
        for each in operation.outputs
    ]
    for name, view in given.items():
        check_out(name, view, results[0][1], deciding)
    new, like = results[len(given) :], next(iter(staying))
    options = temperature, accumulate, ramps
    return Recipe(operation, frame, *options, new, like, queue, may_fall_back), inputs


def _is_sent(view: View, operand: Operand | None) -> bool:
    """Whether it would follow the others to a device."""
    if operand is None or not isinstance(view, HostView):
        return False
    return operand.may_be_sent or (view.from_python and not operand.sets_type)


def _deciding_type(operands: Mapping[str, Operand], inputs: Mapping[str, View]) -> dict[str, View]:
    setting = {name: view for name, view in inputs.items() if operands[name].sets_type}
    # As in NumPy, a lone Python number takes the type of the arrays beside it.
    arrays = {name: v for name, v in setting.items() if v.shape or not is_from_python(v)}
    # The other operands count only where an array would be narrowed.
    wide = {
        name: view
        for name, view in inputs.items()
        if operands[name].holds is Holds.REALS and view.dtype is FLOAT64
        if view.shape and not is_from_python(view)
    }
    return (arrays or setting) | wide


def _result_dtype(deciding: Iterable[View], queue: Queue | None) -> DType:
    has_float64 = queue is None or queue.context.adapter.limits.float64
    dtype = promote([view.dtype if view.dtype.is_float else FLOAT64 for view in deciding])
    return FLOAT32 if dtype is FLOAT64 and not has_float64 else dtype
