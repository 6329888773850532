"""The library's own errors and warning."""


class DeviceError(RuntimeError):
    """A device is missing, or cannot do what was asked of it."""

    __module__ = "clsoftmax"


class OutOfMemoryError(DeviceError):
    """A later call may work, or a smaller one."""


class FallbackWarning(UserWarning):
    """A large input ran on NumPy because no other device could take it."""

    __module__ = "clsoftmax"


def first_line(error: Exception) -> str:
    """A compiler's log may follow it."""
    return str(error).strip().splitlines()[0]
