"""Runs a call on NumPy: its formula gets tables of rows, with the bias and the masks applied."""

from math import prod
from typing import Any

import numpy as np

from ..._core.call import Call, numbers_along
from ..._core.dtypes import DType
from ..._core.operands import Holds, Operand, Span
from ..._core.operation import Operation
from ..._core.views import Axes, HostView
from .caps import capped
from .rows import Rows

_SHORTCUT_TYPES = np.dtype(np.float32), np.dtype(np.float64)


def run(call: Call) -> None:
    if has_shortcut(call):
        call.operation.shortcut(call.inputs[0].data, call.axes, call.outputs[0].data)
        return
    with np.errstate(all="ignore"):
        tables = _Tables(call)
        tables.write(tables.computed())


def has_shortcut(call: Call) -> bool:
    """Any other call makes tables of float64, which take many times its own memory."""
    x, out = call.inputs[0], call.outputs[0]
    return takes_shortcut(call.operation, x, call.axes, call.temperature, out.dtype)


def takes_shortcut(
    operation: Operation, x: HostView, axes: Axes, temperature: float, result: DType
) -> bool:
    offered = operation.shortcut is not None and temperature == 1 and len(axes) > 0
    return offered and x.dtype is result and x.data.dtype in _SHORTCUT_TYPES and x.data.size > 0


class _Tables:
    def __init__(self, call: Call) -> None:
        self._call, self._shape = call, (shape := call.shape)
        others = [axis for axis in range(len(shape)) if axis not in call.axes]
        self._order, self._rows = (*others, *call.axes), prod([shape[axis] for axis in others])
        self._length = prod([shape[axis] for axis in call.axes])

        pairs = zip(call.operation.inputs, call.inputs, strict=True)
        self._given = given = {operand.name: view.values() for operand, view in pairs}
        names = [parameter.name for parameter in call.operation.parameters]
        self._numbers = dict(zip(names, call.parameters, strict=True))
        self._slopes = self._adjust_logits()
        self._affine = {index.name: index.values(shape) for index in call.affine}
        self._kept = self._kept_by(given.pop("mask", None), given.pop("lengths", None))

    def computed(self) -> tuple[Any, ...]:
        call, operation = self._call, self._call.operation
        given = {a.name: self._table(a) for a in operation.inputs if a.name in self._given}
        given |= self._numbers
        if "sharer" in self._affine:
            given["sharer"] = self._in_rows(np.asarray(self._affine["sharer"]), 1, np.int64)
        if operation.outputs[0].span is Span.LIST:
            given["k"] = call.outputs[0].shape[call.axes[0]]
        temperature = given.pop("temperature", call.temperature)
        offsets, skipped = given.pop("offsets", None), self._affine.get("skipped", 0)
        rows = Rows(operation, temperature, offsets, skipped, call.real.storage)
        if operation.phase == "finishing":
            rows.fields = {name: given.pop(name) for name in operation.statistic.fields}
        results = operation.formula(rows, **given)
        if operation.phase == "gathering":
            return tuple([rows.fields[name] for name in operation.statistic.fields])
        if operation.outputs[0].per_segment:
            return (rows.one_for_each_segment(results),)
        return results if isinstance(results, tuple) else (results,)

    def write(self, results: tuple[Any, ...]) -> None:
        call, operation = self._call, self._call.operation
        for operand, view, result in zip(operation.outputs, call.outputs, results, strict=False):
            out = HostView(view.data.transpose(self._order), view.dtype)
            result = result.reshape(out.data.shape)
            if operation.has_slopes and operand.per_element:
                result = result * self._slopes.transpose(self._order)
            if self._kept is not None and operand.per_element and operation.removed is not None:
                result = np.where(self._kept.transpose(self._order), result, operation.removed)
            out.assign(result + out.values() if call.accumulate and operand.per_element else result)

    def _adjust_logits(self) -> Any:
        """Applies any cap and bias, and gives the cap's slopes."""
        call, operation, given, slopes = self._call, self._call.operation, self._given, None
        if not (operation.cap or "bias" in given):
            return None
        logits = x = given["x"].astype(np.float64)
        if operation.tempers_first:
            logits = x / given.get("temperature", call.temperature)
        if operation.cap:
            cap = float(call.real.storage.type(self._numbers.pop(operation.cap)))
            logits, slopes = capped(x, logits, cap)
        # Rounded as in a kernel, so that a maximum can be stored exactly.
        given["x"] = np.asarray(logits + given.pop("bias", 0), call.real.storage)
        return slopes

    def _table(self, operand: Operand) -> Any:
        array = self._given[operand.name]
        dtype = np.int64 if operand.holds is Holds.COLUMNS else np.float64
        if operand.is_table:
            return array.astype(dtype)
        if operand.per_segment:
            sizes = np.diff(self._given["offsets"].astype(np.int64))
            return self._in_rows(array, len(sizes), dtype).repeat(sizes, 1)
        if not operand.per_element:
            return self._in_rows(array, 1 if operand.per_row else array.shape[-1], dtype)
        if self._kept is not None:
            padding = -np.inf if operand.holds is Holds.LOGITS else 0
            array = np.where(self._kept, array.astype(dtype), padding)
        return self._in_rows(array, self._length, dtype)

    def _in_rows(self, array: Any, length: int, dtype: Any) -> Any:
        shape, axes = self._shape, self._call.axes
        if length != self._length:
            shape = tuple([length if axis in axes else n for axis, n in enumerate(shape)])
        if array.shape != shape:
            array = np.broadcast_to(array, shape)
        # Contiguous rows, because NumPy sums only those pairwise.
        table = np.ascontiguousarray(array.transpose(self._order), dtype)
        return table.reshape(self._rows, length)

    def _kept_by(self, mask: Any, lengths: Any) -> Any:
        """It broadcasts to the call's shape. None keeps everything."""
        kept, affine = None if mask is None else mask.astype(bool, copy=False), self._affine
        if "b" in self._given:
            kept = (self._given["b"] != 0) & (True if kept is None else kept)
        if "lag" in affine:
            lengths = lengths.astype(np.int64) - affine["lag"]
        for most in lengths, affine.get("limit"):
            if most is not None:  # Over several axes, a row is kept whole or not at all.
                columns = sum(numbers_along(self._shape, axis) for axis in self._call.axes[:1])
                within = np.array(columns + affine.get("skipped", 0) < most, ndmin=len(self._shape))
                kept = within if kept is None else kept & within
        if "window" in affine:
            diagonal = np.minimum(lengths, affine["limit"]) if "lag" in affine else affine["limit"]
            columns = numbers_along(self._shape, self._call.axes[0]) + affine.get("skipped", 0)
            kept = kept & (columns >= diagonal - affine["window"])
        return kept
