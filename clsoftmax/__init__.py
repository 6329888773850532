"""Softmax, its relatives and their gradients, on OpenCL, CUDA and NumPy."""

from ._devices import Device, devices, get_device
from ._errors import DeviceError, FallbackWarning
from ._rowwise import (
    log_softmax,
    log_softmax_backward,
    logsumexp,
    logsumexp_backward,
    softmax,
    softmax_backward,
)
from ._transfer import synchronize, to_device, to_numpy

__version__ = "0.1.0"

__all__ = [
    "Device",
    "DeviceError",
    "FallbackWarning",
    "devices",
    "get_device",
    "log_softmax",
    "log_softmax_backward",
    "logsumexp",
    "logsumexp_backward",
    "softmax",
    "softmax_backward",
    "synchronize",
    "to_device",
    "to_numpy",
]
