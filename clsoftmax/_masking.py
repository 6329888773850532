"""Adds to an operation those of `bias`, `mask`, `causal` and `lengths` that a call uses."""

from typing import Any

from ._arguments import checked_flag
from ._arrays.kind import View
from ._backends.base import DeviceView
from ._call import Ramp
from ._dtypes import BOOL
from ._fitting import Frame
from ._operations import BIAS, LENGTHS, MASK, Causal, Operation, extended


def masked(
    operation: Operation, arrays: dict[str, Any], bias: Any, mask: Any, causal: Causal, lengths: Any
) -> tuple[Operation, dict[str, Any]]:
    if bias is None and mask is None and causal is False and lengths is None:
        return operation, arrays
    options = (BIAS, bias), (MASK, mask), (LENGTHS, lengths)
    given = {operand: array for operand, array in options if array is not None}
    arrays = arrays | {operand.name: array for operand, array in given.items()}
    return extended(operation, *given, causal=checked_causal(causal)), arrays


def checked_causal(causal: Any) -> Causal:
    if not isinstance(causal, str):
        return checked_flag("causal", causal)
    if causal not in ("end", "lengths"):
        raise ValueError(f'causal must be True or False, "end" or "lengths", not {causal!r:.80}')
    return "end" if causal == "end" else "lengths"


def check_order_of_mask(mask: View, name: str, lead: View) -> None:
    """PyOpenCL compares a Fortran-order array by address, yet labels the result as in C order."""
    if isinstance(mask, DeviceView) and isinstance(lead, DeviceView) and mask.dtype is not BOOL:
        has_an_order = sum(extent > 1 for extent in mask.shape) > 1
        if has_an_order and lead.in_fortran_order and not mask.in_fortran_order:
            raise ValueError(
                f"mask is int8 in C order, and {name} is in Fortran order. PyOpenCL's comparisons "
                f"scramble such an array: write ({name}.T > 0).T for {name} > 0, or pass booleans"
            )


def causal_ramps(causal: Causal, frame: Frame, lengths: View | None) -> tuple[Ramp, ...]:
    """`lengths` has been fitted."""
    rank = len(frame.shape)
    if rank < 2 or frame.axes != (rank - 1,):
        raise ValueError(
            f"causal={causal!r} needs the last of two or more axes, not the axes {frame.axes} "
            f"of shape {frame.shape}"
        )
    *_, queries, keys = frame.shape
    if causal is True and lengths and lengths.shape[-2] == 1 and 1 < queries < keys:
        raise ValueError(
            f"causal=True is ambiguous for {queries} queries and {keys} keys with lengths. Write "
            'causal="lengths" if the last query is the last key that lengths keeps, as in a '
            'padded cache, or causal="end" if it is the last key of the axis'
        )
    matrices = (0,) * (rank - 2)
    diagonal = Ramp("diagonal", keys - queries + 1, (*matrices, 1, 0))
    if causal == "lengths" and lengths:
        return diagonal, Ramp("lag", queries - 1, (*matrices, -1, 0))
    return (diagonal,)
