"""Softmax, its relatives and their gradients."""

from typing import Any

from . import _operations as operations
from ._arguments import Axis
from ._devices import DeviceSpec
from ._dispatch import run


def softmax(
    x: Any,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`exp(x / temperature)`, scaled to sum to 1 along `axis`.

    The result is the same kind of array as `x`, or is `out`, which may be `x`. An array on a
    device runs there; `device` says where host data runs. A -inf gives exactly 0. A NaN, a +inf
    or nothing but -inf makes its row NaN.
    """
    return run(operations.SOFTMAX, (x,), axis, temperature, out, device)


def log_softmax(
    x: Any,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The logarithm of `softmax`, accurate also for probabilities close to 0 or to 1."""
    return run(operations.LOG_SOFTMAX, (x,), axis, temperature, out, device)


def logsumexp(
    x: Any,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: float = 1.0,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`log(sum(exp(x / temperature)))` along `axis`, without overflow.

    A row that is empty or all -inf gives -inf, one with a +inf gives +inf, and one with a NaN
    gives NaN.
    """
    return run(operations.LOGSUMEXP, (x,), axis, temperature, out, device, keepdims=keepdims)


def softmax_backward(
    dy: Any,
    y: Any,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = softmax(x)` and the gradient `dy` for `y`.

    With `accumulate`, it is added to `out`.
    """
    operation = operations.SOFTMAX_BACKWARD
    return run(operation, (dy, y), axis, temperature, out, device, accumulate=accumulate)


def log_softmax_backward(
    dy: Any,
    y: Any,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = log_softmax(x)` and the gradient `dy` for `y`.

    With `accumulate`, it is added to `out`.
    """
    operation = operations.LOG_SOFTMAX_BACKWARD
    return run(operation, (dy, y), axis, temperature, out, device, accumulate=accumulate)


def logsumexp_backward(
    dy: Any,
    x: Any,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: float = 1.0,
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `x` and the gradient `dy` for `logsumexp(x)`.

    `dy` has the shape that `logsumexp` gives for the same `axis` and `keepdims`. With
    `accumulate`, the gradient is added to `out`.
    """
    operation = operations.LOGSUMEXP_BACKWARD
    return run(
        operation, (dy, x), axis, temperature, out, device, keepdims=keepdims, accumulate=accumulate
    )
