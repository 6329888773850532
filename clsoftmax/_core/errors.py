"""The library's own errors and warning."""

from typing import Any


class DeviceError(RuntimeError):
    """A device is missing, or cannot do what was asked of it."""

    __module__ = "clsoftmax"


class OutOfMemoryError(DeviceError):
    """A later call may work, or a smaller one."""


class BuildError(DeviceError):
    """A compiler refused a kernel. Its log follows the first line."""


class GroupSizeError(DeviceError):
    """The driver refused a launch, and may take one with smaller work-groups."""

    launch: Any
    in_place: bool  # Whether the launch's output is one of its inputs.


class FallbackWarning(UserWarning):
    """A large input ran on NumPy because no other device could take it."""

    __module__ = "clsoftmax"


def first_line(error: Exception) -> str:
    """A compiler's log may follow it."""
    return str(error).strip().splitlines()[0]
