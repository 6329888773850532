"""Checks each input against the shape of its call, and sees it as kernels and NumPy expect."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arguments import check_operand, reduced_shape
from ._arrays.host import HostView
from ._arrays.kind import View, is_from_python
from ._backends.base import DeviceView
from ._call import LossSettings
from ._dtypes import BOOL
from ._operands import Holds, Operand, Span
from ._operations import BIAS, LABEL, LENGTHS


class Frame(NamedTuple):
    """What operands must fit."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    keepdims: bool
    loss: LossSettings | None

    def shape_of(self, operand: Operand) -> tuple[int, ...]:
        if operand.span is Span.ELEMENT:
            return self.shape
        if operand.span is Span.ROW:
            return reduced_shape(self.shape, self.axes, self.keepdims)
        assert self.loss
        return (self.loss.classes,)


def fitted(name: str, view: View, operand: Operand, frame: Frame) -> View:
    """Columns on a device are not read here, since that would wait for the device."""
    if operand.sets_type:
        check_operand(name, view, frame.shape_of(operand))
        return view
    _check_type(name, view, operand)
    if isinstance(view, HostView) and not view.shape:  # A lone number takes the others' type.
        view = replace(view, from_python=True)

    broadcasts = operand.broadcasts and operand.span is not Span.CLASS
    check_operand(name, view, view.shape if broadcasts else frame.shape_of(operand))
    if operand.broadcasts:
        view = _without_repeats(_with_every_axis(name, view, operand, frame))
    if operand is LENGTHS and isinstance(view, HostView):
        check_lengths(name, view.data, frame.shape[frame.axes[0]])
    if operand is LABEL and isinstance(view, HostView) and frame.loss:
        _check_labels(name, view, frame.loss)
    return view


def _check_type(name: str, view: View, operand: Operand) -> None:
    if 0 in view.shape and is_from_python(view):  # An empty list has no type.
        return
    problem = f"{name} has dtype {view.dtype.name}, but must hold"
    if operand.holds is Holds.FLAGS and not _holds_flags(view):
        added = "; pass numbers to be added, such as 0 and -inf, as bias=" * view.dtype.is_float
        raise TypeError(f"{problem} booleans, True to keep. For 1 and 0, pass {name} != 0{added}")
    if operand.holds is Holds.COLUMNS and not view.dtype.is_integer:
        raise TypeError(f"{problem} integers")
    if operand is BIAS and view.dtype is BOOL:
        raise TypeError(f"{problem} numbers; pass booleans as mask=")


def _holds_flags(view: View) -> bool:
    """PyOpenCL's comparisons give int8."""
    on_opencl = isinstance(view, DeviceView) and view.queue.context.adapter.backend == "opencl"
    return view.dtype is BOOL or (on_opencl and view.dtype.name == "int8")


def _with_every_axis(name: str, view: View, operand: Operand, frame: Frame) -> View:
    rank = len(frame.shape)
    own_axes = [axis for axis in range(rank) if axis not in frame.axes]
    if operand.span is Span.CLASS:
        return view.expanded(tuple(own_axes))
    if not operand.per_row or len(view.shape) == rank:
        own_axes = [*range(rank)]
    else:
        _refuse_two_readings(name, view.shape, frame._replace(keepdims=False).shape_of(operand))

    own_axes = own_axes[::-1][: len(view.shape)]
    full = view.expanded(tuple([axis for axis in range(rank) if axis not in own_axes]))
    wanted = frame._replace(keepdims=True).shape_of(operand)
    if len(full.shape) > rank or not _broadcasts(full.shape, wanted):
        raise ValueError(
            f"{name} has shape {view.shape}, which does not broadcast to "
            f"{frame._replace(keepdims=False).shape_of(operand)}"
        )
    return full


def _refuse_two_readings(name: str, shape: tuple[int, ...], rows: tuple[int, ...]) -> None:
    """A value for each sequence must not pass as one for each query, where they are as many."""
    missing = (1,) * (len(rows) - len(shape))
    left, right = shape + missing, missing + shape
    if left != right and _broadcasts(left, rows) and _broadcasts(right, rows):
        raise ValueError(
            f"{name} has shape {shape}, which fits the rows {rows} from either end; "
            f"reshape it to {left} or {right}"
        )


def _broadcasts(shape: tuple[int, ...], whole: tuple[int, ...]) -> bool:
    return all(extent in (1, needed) for extent, needed in zip(shape, whole, strict=True))


def _without_repeats(view: View) -> View:
    """What a caller has broadcast already must not be copied at that size."""
    for axis, (extent, stride) in enumerate(zip(view.shape, view.strides, strict=True)):
        if extent > 1 and not stride:
            view = view.sliced(axis, 0, 1)
    return view


def check_lengths(name: str, lengths: NDArray[Any], longest: int) -> None:
    for length in int(lengths.min(initial=0)), int(lengths.max(initial=0)):
        if not 0 <= length <= longest:
            raise ValueError(
                f"{name} holds {length}, but must be from 0 to {longest}, the length of the axis"
            )


def _check_labels(name: str, view: HostView, loss: LossSettings) -> None:
    labels = view.data
    wrong = ((labels < 0) | (labels >= loss.classes)) & (labels != loss.ignore_index)
    if wrong.any():
        at = [int(i) for i in np.unravel_index(wrong.argmax(), labels.shape)]
        raise ValueError(
            f"{name}{at or ''} is the label {labels[tuple(at)]}, which is neither one of the "
            f"{loss.classes} classes nor ignore_index={loss.ignore_index}"
        )
