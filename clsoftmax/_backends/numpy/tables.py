"""A call's operands as tables of rows, with its bias and its masks applied."""

from functools import reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._arguments import reduced_shape
from ..._call import Call, numbers_along
from ..._dtypes import FLOAT32, promote
from ..._operands import Holds, Operand


class Tables:
    """`inputs` has what a formula takes: float64, but for labels."""

    def __init__(self, call: Call) -> None:
        self._call, shape = call, call.shape
        others = [axis for axis in range(len(shape)) if axis not in call.axes]
        self._order = (*others, *call.axes)
        self._rows = prod(shape[axis] for axis in others)
        self._length = prod(shape[axis] for axis in call.axes)

        operands = call.operation.inputs
        arrays = {
            each.name: view.values() for each, view in zip(operands, call.inputs, strict=True)
        }
        if "bias" in arrays:
            logits = arrays["x"].astype(np.float64) / call.temperature + arrays.pop("bias")
            # Rounded as in a kernel, so that a peak can be stored exactly.
            arrays["x"] = logits.astype(promote([call.outputs[0].dtype, FLOAT32]).storage)
        self._kept = _kept(call, arrays.pop("mask", None), arrays.pop("lengths", None))
        self.inputs = {
            each.name: self._table(each, arrays[each.name])
            for each in operands
            if each.name in arrays
        }

    def write(self, results: tuple[NDArray[Any], ...]) -> None:
        call = self._call
        for operand, view, result in zip(
            call.operation.outputs, call.outputs, results, strict=False
        ):
            # A per-row operand may lack the axes, and then is in order already.
            out = view.transposed(self._order) if len(view.shape) == len(call.shape) else view
            result = result.reshape(out.shape)
            if self._kept is not None and not operand.per_row:
                result = np.where(self._kept.transpose(self._order), result, call.operation.removed)
            out.assign(result + out.values() if call.accumulate else result)

    def _table(self, operand: Operand, array: NDArray[Any]) -> NDArray[Any]:
        shape, axes = self._call.shape, self._call.axes
        dtype = np.int64 if operand.holds is Holds.COLUMNS else np.float64
        if operand.is_table:
            return array.astype(dtype)
        if operand.per_row:
            shape = reduced_shape(shape, axes, keepdims=True)
            array = array if array.ndim == len(shape) else array.reshape(shape)
        elif self._kept is not None:
            padding = -np.inf if operand.holds is Holds.LOGITS else 0
            array = np.where(self._kept, array.astype(dtype), padding)
        if operand.broadcasts:
            array = np.broadcast_to(array, shape)
        # Contiguous rows, because NumPy sums only those pairwise.
        table = np.ascontiguousarray(array.transpose(self._order), dtype)
        return table.reshape(self._rows, 1 if operand.per_row else self._length)


def _kept(call: Call, mask: Any, lengths: Any) -> Any:
    """It broadcasts to the call's shape. None keeps everything."""
    conditions = [] if mask is None else [mask.astype(bool, copy=False)]
    if call.operation.shortens_rows:
        ramps = {ramp.name: ramp.values(call.shape) for ramp in call.ramps}
        columns = numbers_along(call.shape, call.axes[0]) + ramps.get("skipped", 0)
        if "lag" in ramps:
            lengths = lengths.astype(np.int64) - ramps["lag"]
        limits = lengths, ramps.get("diagonal")
        conditions += [columns < limit for limit in limits if limit is not None]
    return reduce(np.logical_and, conditions) if conditions else None
