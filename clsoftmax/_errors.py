"""The library's own error and warning."""


class DeviceError(RuntimeError):
    """A device is missing, or cannot do what was asked of it."""

    __module__ = "clsoftmax"


class FallbackWarning(UserWarning):
    """A large input ran on NumPy because no other device could take it."""

    __module__ = "clsoftmax"
