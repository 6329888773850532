"""Cuts a call's arrays into groups, into segments, or into used and unused batch slots."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import check_operand, checked_int, only_axis
from ._arrays import view_of
from ._arrays.host import HostView
from ._call import Call, Ramp
from ._dtypes import INT64
from ._operations import for_unused_slots
from ._placement import shared_queue

_IF_AN_INDEX = (
    ". If it holds each position's segment, as a graph's edge index does, sort the positions by "
    "it and pass np.r_[0, np.bincount(index).cumsum()]"
)


def in_groups(call: Call, groups: int) -> Call:
    """Groups are rows too, along a new axis."""
    groups = checked_int("groups", groups)
    if groups == 1:
        return call
    axis = only_axis(call.axes, f"groups={groups}")
    if groups < 1 or call.shape[axis] % groups:
        raise ValueError(
            f"groups={groups} must be positive and divide {call.shape[axis]}, "
            f"the length of axis {axis}"
        )
    length, rank = call.shape[axis], len(call.shape)
    ramps = [ramp._replace(steps=(*ramp.steps, 0)) for ramp in call.ramps]  # Causal's axis is last.
    if call.operation.shortens_rows:
        steps = [length // groups if each == axis else 0 for each in range(rank + 1)]
        ramps.append(Ramp("skipped", 0, tuple(steps)))
    split = call.viewed(lambda view: view.split(axis, groups if view.shape[axis] == length else 1))
    return split._replace(axes=(axis + 1,), ramps=tuple(ramps))


def in_batch(call: Call, batch_size: int) -> list[Call]:
    """One call for the slots that are used, and one for the rest."""
    used = checked_int("batch_size", batch_size)
    if not call.shape or 0 in call.axes:
        raise ValueError(f"batch_size={used} needs an axis 0 that is not summed over")
    slots = call.shape[0]
    if not 0 <= used <= slots:
        raise ValueError(f"batch_size={used} must be from 0 to {slots}, the length of axis 0")
    unused = call._replace(operation=for_unused_slots(call.operation))
    return [call.sliced(0, 0, used), unused.sliced(0, used, slots)]


def in_segments(call: Call, offsets: Any) -> Call:
    """Offsets on a device are not read here, since that would wait for the device."""
    length = call.shape[only_axis(call.axes, "offsets")]
    try:
        view = view_of("offsets", offsets)
    except TypeError as error:
        raise ValueError(
            f"offsets={offsets!r:.80} must be an array of integers: {error}"
        ) from error
    advice = _IF_AN_INDEX if view.shape in [(length,), (2, length)] else ""
    if len(view.shape) != 1 or not view.shape[0]:
        raise ValueError(
            f"offsets has shape {view.shape}, but must list starts from 0 to {length}{advice}"
        )
    if not view.dtype.is_integer:
        raise ValueError(f"offsets has dtype {view.dtype.name}, but must hold integers")

    if isinstance(view, HostView):
        if fault := _fault_in(view.data, length):
            raise ValueError(f"offsets must {fault}{advice}")
        return call._replace(offsets=HostView(view.data.astype(np.int64), INT64))
    check_operand("offsets", view, view.shape)
    lead = call.operation.lead
    shared_queue({call.operation.inputs[lead].name: call.inputs[lead], "offsets": view}, None)
    return call._replace(offsets=view)


def _fault_in(starts: NDArray[Any], length: int) -> str | None:
    if starts[0] != 0:
        return f"start at 0, not {starts[0]}"
    falls = starts[1:] < starts[:-1]
    if falls.any():
        i = falls.argmax() + 1
        return f"not decrease, but offsets[{i}] is {starts[i]}, after {starts[i - 1]}"
    if int(starts[-1]) != length:
        return f"end at {length}, the length of the axis, not {starts[-1]}"
    return None
