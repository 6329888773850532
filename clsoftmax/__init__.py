"""Softmax, its relatives, activations and their gradients, on OpenCL, CUDA and NumPy.

Functions take NumPy, pyopencl, PyTorch and CuPy arrays, and give the same kind back. An array that
is on a device runs there, and `device=` says where host arrays run.

rows         softmax, log_softmax, logsumexp, normalize
segments     segment_softmax, segment_log_softmax, segment_logsumexp
statistics   entropy, kl_divergence, token_logprobs
losses       cross_entropy, sigmoid_cross_entropy; with _with_grad, the gradient in the same pass
tokens       sample, filter_logits, penalize, top_k
activations  activate, activate_gated, and activate_array and gradient_array in place; ACTIVATIONS
             has the names, and activation sets parameters or traces a function of your own
gradients    a function's name with _backward; clsoftmax.torch takes part in autograd
devices      devices, get_device, queue, to_device, to_numpy, synchronize, record

`help` on a function gives its parameters and an example, which assumes these imports:

>>> import numpy as np
>>> import clsoftmax as cs
>>> cs.softmax(np.log([1.0, 3.0])).round(3)
array([0.25, 0.75])
"""

from ._core.errors import DeviceError, FallbackWarning
from ._ops.activations import (
    activate,
    activate_array,
    activate_backward,
    activate_gated,
    activate_gated_backward,
    gradient_array,
)
from ._ops.activations.value import ACTIVATIONS, Activation, activation
from ._ops.cross_entropy import cross_entropy, cross_entropy_backward, cross_entropy_with_grad
from ._ops.entropy import entropy, entropy_backward
from ._ops.kl_divergence import kl_divergence, kl_divergence_backward
from ._ops.logsumexp import logsumexp, logsumexp_backward
from ._ops.normalize import normalize, normalize_backward
from ._ops.segments import (
    segment_log_softmax,
    segment_log_softmax_backward,
    segment_logsumexp,
    segment_logsumexp_backward,
    segment_softmax,
    segment_softmax_backward,
)
from ._ops.sigmoid_cross_entropy import (
    sigmoid_cross_entropy,
    sigmoid_cross_entropy_backward,
    sigmoid_cross_entropy_with_grad,
)
from ._ops.softmax import (
    log_softmax,
    log_softmax_backward,
    softmax,
    softmax_backward,
)
from ._ops.token_logprobs import token_logprobs, token_logprobs_backward
from ._ops.tokens.penalize import penalize
from ._ops.tokens.sample import filter_logits, sample
from ._ops.tokens.top_k import top_k
from ._runtime.devices import Device, devices, get_device
from ._runtime.recording import record
from ._runtime.transfer import queue, synchronize, to_device, to_numpy

__version__ = "0.1.0"

__all__ = [
    "ACTIVATIONS",
    "Activation",
    "Device",
    "DeviceError",
    "FallbackWarning",
    "activate",
    "activate_array",
    "activate_backward",
    "activate_gated",
    "activate_gated_backward",
    "activation",
    "cross_entropy",
    "cross_entropy_backward",
    "cross_entropy_with_grad",
    "devices",
    "entropy",
    "entropy_backward",
    "filter_logits",
    "get_device",
    "gradient_array",
    "kl_divergence",
    "kl_divergence_backward",
    "log_softmax",
    "log_softmax_backward",
    "logsumexp",
    "logsumexp_backward",
    "normalize",
    "normalize_backward",
    "penalize",
    "queue",
    "record",
    "sample",
    "segment_log_softmax",
    "segment_log_softmax_backward",
    "segment_logsumexp",
    "segment_logsumexp_backward",
    "segment_softmax",
    "segment_softmax_backward",
    "sigmoid_cross_entropy",
    "sigmoid_cross_entropy_backward",
    "sigmoid_cross_entropy_with_grad",
    "softmax",
    "softmax_backward",
    "synchronize",
    "to_device",
    "to_numpy",
    "token_logprobs",
    "token_logprobs_backward",
    "top_k",
]
