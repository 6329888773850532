"""Softmax, its relatives, activations and their gradients, on OpenCL, CUDA and NumPy."""

from ._activations import (
    ACTIVATIONS,
    activate,
    activate_array,
    activate_backward,
    gradient_array,
)
from ._cross_entropy import cross_entropy, cross_entropy_backward, cross_entropy_with_grad
from ._devices import Device, devices, get_device
from ._errors import DeviceError, FallbackWarning
from ._normalize import normalize, normalize_backward
from ._softmax import (
    log_softmax,
    log_softmax_backward,
    logsumexp,
    logsumexp_backward,
    segment_softmax,
    segment_softmax_backward,
    softmax,
    softmax_backward,
)
from ._transfer import synchronize, to_device, to_numpy

__version__ = "0.1.0"

__all__ = [
    "ACTIVATIONS",
    "Device",
    "DeviceError",
    "FallbackWarning",
    "activate",
    "activate_array",
    "activate_backward",
    "cross_entropy",
    "cross_entropy_backward",
    "cross_entropy_with_grad",
    "devices",
    "get_device",
    "gradient_array",
    "log_softmax",
    "log_softmax_backward",
    "logsumexp",
    "logsumexp_backward",
    "normalize",
    "normalize_backward",
    "segment_softmax",
    "segment_softmax_backward",
    "softmax",
    "softmax_backward",
    "synchronize",
    "to_device",
    "to_numpy",
]
