"""Division by a signed sum, and its gradient."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.operands import OUT, Holds, Operand, Span
from .._core.operation import Operation, extended, register
from .._host.numpy.rows import Rows, Table, finite_or_nan
from .._runtime.arguments import Axis, options_of
from .._runtime.devices import DeviceSpec
from .._runtime.dispatch import dispatch
from .statistics import SUM


def _normalize(rows: Rows, x: Table) -> Any:
    sums, scale = rows.scaled_sum(x)
    return (x * scale if np.ndim(scale) else x) / sums, sums / scale


def _normalize_backward(rows: Rows, dy: Table, y: Table, sums: Table) -> Any:
    return (dy - rows.signed_sum(dy * y)) / finite_or_nan(sums)


# An unused slot is a row with nothing left: all of it is removed, and its sum is 0.
_SUMS = Operand("sums", Span.ROW, Holds.REALS)
NORMALIZE = Operation("normalize", (Operand("x"),), _normalize, SUM, (OUT, _SUMS), removed=math.nan)
NORMALIZE_BACKWARD = Operation(
    "normalize_backward",
    (Operand("dy"), Operand("y"), _SUMS),
    _normalize_backward,
    SUM,
    removed=math.nan,
)


class Normalized(NamedTuple):
    y: Any
    sums: Any


def normalize(
    x: Any,
    axis: Axis = -1,
    *,
    batch_size: int | None = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Normalized:
    """`y = x / sums` and `sums = x.sum(axis)`. A sum of 0 gives infinities and NaN, as in IEEE 754.

    `out` takes `y`, which is right even if the sum overflows. The sums of 16-bit types are float32.
    With `batch_size`, the later entries along axis 0 are unused slots: whatever they hold, their
    `y` is NaN and their sum 0.
    """
    operation = extended(NORMALIZE, capped=batch_size is not None)
    options = options_of(axis, device, dtype, batch_size=batch_size)
    return Normalized(*dispatch(operation, [x], out, options))


def normalize_backward(
    dy: Any,
    y: Any,
    sums: Any,
    axis: Axis = -1,
    *,
    batch_size: int | None = None,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y, sums = normalize(x)` and the gradient `dy` for `y`.

    It is NaN in unused slots, and for an infinite sum. With `accumulate`, it is added to `out`.
    """
    operation = extended(NORMALIZE_BACKWARD, capped=batch_size is not None)
    options = options_of(axis, device, dtype, accumulate=accumulate, batch_size=batch_size)
    return dispatch(operation, [dy, y, sums], out, options)


register(normalize, normalize_backward, NORMALIZE, NORMALIZE_BACKWARD)
