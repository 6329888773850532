"""A temperature is a number for the kernel, or an operand with a value for each row."""

import math
from typing import Any

from .._arrays import is_dask, view_of
from .._core.operands import TEMPERATURE
from .._core.operation import Operation, extended
from .arguments import check_constant, checked_number

# Between these, multiplying by 1 / temperature is safe in float32.
LEAST_ORDINARY, MOST_ORDINARY = 2.0**-60, 2.0**60


def with_temperature(
    operation: Operation, arrays: list[Any], given: Any
) -> tuple[Operation, float]:
    """The operation that can take it, and the number to pass. An array joins `arrays`."""
    if _is_per_row(given):
        arrays.append(given)
        return extended(operation, TEMPERATURE), 1.0
    number = checked_number("temperature", given, "a positive finite number", _is_good)
    extreme = not LEAST_ORDINARY <= number <= MOST_ORDINARY
    return extended(operation, extreme_temperature=extreme), number


def _is_good(temperature: float) -> bool:
    return 0 < temperature < math.inf


def _is_per_row(given: Any) -> bool:
    """One value on a device counts too, since reading it would wait for the device."""
    if not hasattr(given, "shape") and not hasattr(given, "__dlpack__"):
        return isinstance(given, list | tuple | range)
    check_constant("temperature", given)
    if getattr(given, "shape", True) or is_dask(given):
        return True
    return view_of("temperature", given).queue is not None
