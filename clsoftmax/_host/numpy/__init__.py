"""Runs a call on NumPy: its formula gets tables of rows, with the bias and the masks applied."""

from functools import reduce
from math import prod
from typing import Any

import numpy as np

from ..._core.call import Call, numbers_along
from ..._core.operands import Holds, Operand
from .rows import Rows

SHORTCUT_TYPES = np.dtype(np.float32), np.dtype(np.float64)


def run(call: Call) -> None:
    if takes_shortcut(call):
        call.operation.shortcut(call.inputs[0].data, call.axes[0], call.outputs[0].data)
        return
    with np.errstate(all="ignore"):
        _Tables(call).compute()


def takes_shortcut(call: Call) -> bool:
    """Any other call makes tables of float64, which take many times its own memory."""
    x, plain = call.inputs[0], call.operation.shortcut and call.temperature == 1
    suits = x.data.dtype in SHORTCUT_TYPES and x.dtype is call.outputs[0].dtype and x.data.size
    return bool(plain and suits and len(call.axes) == 1)


class _Tables:
    def __init__(self, call: Call) -> None:
        self._call, self._shape = call, call.shape
        others = [axis for axis in range(len(call.shape)) if axis not in call.axes]
        self._order = (*others, *call.axes)
        self._rows = prod(call.shape[axis] for axis in others)
        self._length = prod(call.shape[axis] for axis in call.axes)

    def compute(self) -> None:
        call, operation = self._call, self._call.operation
        given = {a.name: v.values() for a, v in zip(operation.inputs, call.inputs, strict=True)}
        if "bias" in given:
            logits = given["x"].astype(np.float64) / given.get("temperature", call.temperature)
            # Rounded as in a kernel, so that a maximum can be stored exactly.
            given["x"] = (logits + given.pop("bias")).astype(call.real.storage)
        affine = {index.name: index.values(self._shape) for index in call.affine}
        kept = self._kept(given.pop("mask", None), given.pop("lengths", None), affine)
        tables = {
            a.name: self._table(a, given[a.name], kept) for a in operation.inputs if a.name in given
        }

        rows = Rows(
            operation, tables.pop("temperature", call.temperature), tables.pop("offsets", None)
        )
        rows.skipped = affine.get("skipped", 0)
        if operation.phase == "finishing":
            rows.fields = {name: tables.pop(name) for name in operation.statistic.fields}
        names = [parameter.name for parameter in operation.parameters]
        results = operation.formula(
            rows, **tables, **dict(zip(names, call.parameters, strict=True))
        )
        if operation.phase == "gathering":
            results = tuple([rows.fields[name] for name in operation.statistic.fields])

        results = results if isinstance(results, tuple) else (results,)
        for operand, view, result in zip(operation.outputs, call.outputs, results, strict=False):
            out = type(view)(view.data.transpose(self._order), view.dtype)
            result = result.reshape(out.shape)
            if kept is not None and not operand.per_row:
                result = np.where(kept.transpose(self._order), result, operation.removed)
            out.assign(result + out.values() if call.accumulate else result)

    def _table(self, operand: Operand, array: Any, kept: Any) -> Any:
        dtype, shape = np.int64 if operand.holds is Holds.COLUMNS else np.float64, self._shape
        if operand.is_table:
            return array.astype(dtype)
        if operand.per_row:
            shape = tuple([1 if axis in self._call.axes else n for axis, n in enumerate(shape)])
        elif kept is not None:
            padding = -np.inf if operand.holds is Holds.LOGITS else 0
            array = np.where(kept, array.astype(dtype), padding)
        if array.shape != shape:
            array = np.broadcast_to(array, shape)
        # Contiguous rows, because NumPy sums only those pairwise.
        table = np.ascontiguousarray(array.transpose(self._order), dtype)
        return table.reshape(self._rows, 1 if operand.per_row else self._length)

    def _kept(self, mask: Any, lengths: Any, affine: dict[str, Any]) -> Any:
        """It broadcasts to the call's shape. None keeps everything."""
        conditions = [] if mask is None else [mask.astype(bool, copy=False)]
        if self._call.operation.shortens_rows:
            columns = affine.get("skipped", 0) + np.zeros((1,) * len(self._shape), int)
            columns = columns + sum(numbers_along(self._shape, a) for a in self._call.axes[:1])
            if "lag" in affine:
                lengths = lengths.astype(np.int64) - affine["lag"]
            conditions += [
                columns < most for most in (lengths, affine.get("cap")) if most is not None
            ]
        return reduce(np.logical_and, conditions) if conditions else None
