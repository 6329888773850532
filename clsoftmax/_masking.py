"""Adds to an operation those of `bias`, `mask`, `causal` and `lengths` that a call uses."""

from typing import Any

from ._arguments import checked_flag
from ._operations import BIAS, LENGTHS, MASK, Operation, extended


def masked(
    operation: Operation, arrays: dict[str, Any], bias: Any, mask: Any, causal: bool, lengths: Any
) -> tuple[Operation, dict[str, Any]]:
    if bias is None and mask is None and causal is False and lengths is None:
        return operation, arrays
    options = (BIAS, bias), (MASK, mask), (LENGTHS, lengths)
    given = {operand: array for operand, array in options if array is not None}
    arrays = arrays | {operand.name: array for operand, array in given.items()}
    return extended(operation, *given, causal=checked_flag("causal", causal)), arrays
