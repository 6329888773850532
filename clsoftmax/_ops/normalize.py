"""Division by a signed sum, and its gradient."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.docstrings import with_shared_parameters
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


@with_shared_parameters
def normalize(
    x: Any,
    axis: Axis = -1,
    *,
    batch_size: int | None = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Normalized:
    """Divides each row by its signed sum. A sum of 0 gives infinities and NaN, as in IEEE 754.

    Parameters
    ----------
    x : array
        The values, of either sign.
    out : array, optional
        Takes `y`. It has that result's shape and type, and may be `x`.

    Returns
    -------
    y : array
        `x / sums`, which is right even if the sum overflows. The two results are a named tuple.
    sums : array
        `x.sum(axis)`, which is float32 for the 16-bit types.

    Examples
    --------
    >>> y, sums = cs.normalize([[1.0, 3.0], [2.0, 6.0]])
    >>> y.round(3)
    array([[0.25, 0.75],
           [0.25, 0.75]])
    >>> sums.tolist()
    [4.0, 8.0]
    """
    operation = extended(NORMALIZE, limited=batch_size is not None)
    options = options_of(axis, device, dtype, batch_size=batch_size)
    return Normalized(*dispatch(operation, [x], out, options))


@with_shared_parameters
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

    The options must be those of the forward call.

    Parameters
    ----------
    dy : array
        The gradient for `y`, in its shape.
    y : array
        The first result of `normalize`.
    sums : array
        Its second result.

    Returns
    -------
    array
        `(dy - sum(dy * y)) / sums`, in the shape of `y`. It is NaN for an infinite sum.

    Examples
    --------
    >>> y, sums = cs.normalize([[1.0, 3.0]])
    >>> cs.normalize_backward([[1.0, 0.0]], y, sums).round(4)
    array([[ 0.1875, -0.0625]])
    """
    operation = extended(NORMALIZE_BACKWARD, limited=batch_size is not None)
    options = options_of(axis, device, dtype, accumulate=accumulate, batch_size=batch_size)
    return dispatch(operation, [dy, y, sums], out, options)


register(normalize, normalize_backward, NORMALIZE, NORMALIZE_BACKWARD)
