"""The driver's functions return a status, and raise nothing."""

from typing import Any


def checked(returned: tuple[Any, ...]) -> Any:
    if returned[0]:  # Success is 0.
        raise RuntimeError(returned[0].name)
    return returned[-1]
