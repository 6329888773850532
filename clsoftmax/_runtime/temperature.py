"""A temperature is a number for the kernel, or an operand with a value for each row."""

import math
from typing import Any

from .._arrays import NUMPY, is_dask, kind_of, view_of
from .._core.operands import TEMPERATURE
from .._core.operation import Operation, extended
from .arguments import check_constant, checked_number

# Between these, multiplying by 1 / temperature is safe in float32.
LEAST_ORDINARY, MOST_ORDINARY = 2.0**-60, 2.0**60


def with_temperature(
    operation: Operation, arrays: list[Any], given: Any
) -> tuple[Operation, float]:
    """The operation that can take it, and the number to pass. An array joins `arrays`."""
    if is_per_row("temperature", given, arrays[operation.lead]):
        arrays.append(given)
        return extended(operation, TEMPERATURE), 1.0
    number = checked_number("temperature", given, "a positive finite number", _is_good)
    extreme = not LEAST_ORDINARY <= number <= MOST_ORDINARY
    return extended(operation, extreme_temperature=extreme), number


def _is_good(temperature: float) -> bool:
    return 0 < temperature < math.inf


def is_per_row(name: str, given: Any, lead: Any) -> bool:
    """So is a lone value that would be slow to read, unless the logits are at hand themselves."""
    if not hasattr(given, "shape") and not hasattr(given, "__dlpack__"):
        return isinstance(given, list | tuple | range)
    check_constant(name, given)
    return bool(getattr(given, "shape", True)) or not (_is_at_hand(given) or _is_at_hand(lead))


def _is_at_hand(array: Any) -> bool:
    return not is_dask(array) and (kind_of(array) is NUMPY or not view_of("x", array).queue)
