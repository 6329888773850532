"""Runs a lookup on host arrays, which need not travel to a device for the few values it touches."""

from typing import Any

import numpy as np

from ..._core.call import Call
from ..._core.operands import Holds, Operand
from ..._core.views import HostView
from .caps import capped
from .rows import Rows


def run(call: Call) -> None:
    """Its formula gets arrays with the axis last, and elements only where its lists name them."""
    operation, (axis,) = call.operation, call.axes
    names = [parameter.name for parameter in operation.parameters]
    given: dict[str, Any] = dict(zip(names, call.parameters, strict=True))
    pairs = [*zip(operation.inputs, call.inputs, strict=True)]
    with np.errstate(all="ignore"):
        for operand, view in pairs:
            if not operand.per_element:
                given[operand.name] = _widened(operand, _with_axis_last(view, axis))
        if "ids" in given:
            _find_columns(given, call.shape[axis])
        is_here = given["columns"] >= 0
        places = *np.nonzero(is_here)[:-1], given["columns"][is_here]
        for operand, view in pairs:
            if operand.per_element:
                whole = np.moveaxis(np.broadcast_to(view.data, call.shape), axis, -1)
                picked = np.zeros(is_here.shape, whole.dtype)
                picked[is_here] = whole[places]
                given[operand.name] = _widened(operand, HostView(picked, view.dtype))
        if "x" in given:
            _adjust_logits(call, given)

        rows = Rows(operation, given.pop("temperature", call.temperature), real=call.real.storage)
        results = operation.formula(rows, **given)
        for operand, view, result in zip(operation.outputs, call.outputs, results, strict=True):
            out = _with_axis_last(view, axis)
            if operand.per_element:
                stored = HostView(np.empty(len(places[-1]), out.data.dtype), out.dtype)
                stored.assign(result[is_here])
                out.data[places] = stored.data
            else:
                out.assign(result)


def _with_axis_last(view: HostView, axis: int) -> HostView:
    return HostView(np.moveaxis(view.data, axis, -1), view.dtype)


def _widened(operand: Operand, view: HostView) -> Any:
    return view.values().astype(np.int64 if operand.holds is Holds.COLUMNS else np.float64)


def _find_columns(given: dict[str, Any], length: int) -> None:
    """-1 stands for a token that is ignored, or that another process holds."""
    ids = given.pop("ids")
    columns = ids - given.pop("first_class")
    is_here = (ids != given.pop("ignore_index")) & (columns >= 0) & (columns < length)
    given["columns"] = np.where(is_here, columns, -1)
    del given["classes"]  # The host has refused any token that is no class.


def _adjust_logits(call: Call, given: dict[str, Any]) -> None:
    real, x = call.real.storage, given["x"]
    if call.operation.cap:
        x, given["slopes"] = capped(x, x, float(real.type(given.pop(call.operation.cap))))
    given["x"] = x.astype(real).astype(np.float64)
