"""Softmax, its relatives and their gradients."""

from typing import Any

from . import _operations as operations
from ._arguments import Axis
from ._arrays import is_dask
from ._devices import DeviceSpec
from ._dispatch import dispatch
from ._job import Job
from ._masking import masked
from ._operations import Causal
from ._parts import in_segments


def softmax(
    x: Any,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    groups: int = 1,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`exp(x / temperature + bias)`, scaled to sum to 1 along `axis`.

    The result is the same kind of array as `x`, or is `out`, which may be `x`. An array on a
    device runs there; `device` says where host data runs. A -inf gives exactly 0. A NaN, a +inf
    or nothing but -inf makes its row NaN. `groups` cuts the axis into equal consecutive pieces,
    each with its own softmax.

    Three options remove positions, which then give 0 whatever they hold. `mask` keeps where it is
    True, `lengths` keeps the first so many of each row, and `causal` keeps the columns
    j <= i + N - M in row i of each M x N matrix. With `causal="lengths"`, as for a padded
    cache, N is the row's length; with `"end"` it is the axis's. True means `"end"`, where that is
    not ambiguous. These options and `bias` broadcast, without a copy.
    """
    operation, arrays = masked(operations.SOFTMAX, {"x": x}, bias, mask, causal, lengths)
    run = _lazily if is_dask(x) else dispatch
    return run(operation, arrays, out, device, axis, temperature, groups)


def log_softmax(
    x: Any,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    groups: int = 1,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The logarithm of `softmax`, accurate also for probabilities close to 0 or to 1."""
    operation, arrays = masked(operations.LOG_SOFTMAX, {"x": x}, bias, mask, causal, lengths)
    run = _lazily if is_dask(x) else dispatch
    return run(operation, arrays, out, device, axis, temperature, groups)


def logsumexp(
    x: Any,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: float = 1.0,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`log(sum(exp(x / temperature + bias)))` along `axis`, without overflow.

    A row that is empty or all -inf gives -inf, one with a +inf gives +inf, and one with a NaN
    gives NaN.
    """
    operation, arrays = masked(operations.LOGSUMEXP, {"x": x}, bias, mask, causal, lengths)
    run = _lazily if is_dask(x) else dispatch
    return run(operation, arrays, out, device, axis, temperature, keepdims=keepdims)


def softmax_backward(
    dy: Any,
    y: Any,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    groups: int = 1,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = softmax(x)` and the gradient `dy` for `y`.

    With `accumulate`, it is added to `out`.
    """
    operation, arrays = operations.SOFTMAX_BACKWARD, {"dy": dy, "y": y}
    operation, arrays = masked(operation, arrays, None, mask, causal, lengths)
    return dispatch(
        operation, arrays, out, device, axis, temperature, groups, accumulate=accumulate
    )


def log_softmax_backward(
    dy: Any,
    y: Any,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    groups: int = 1,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = log_softmax(x)` and the gradient `dy` for `y`.

    With `accumulate`, it is added to `out`.
    """
    operation, arrays = operations.LOG_SOFTMAX_BACKWARD, {"dy": dy, "y": y}
    operation, arrays = masked(operation, arrays, None, mask, causal, lengths)
    return dispatch(
        operation, arrays, out, device, axis, temperature, groups, accumulate=accumulate
    )


def logsumexp_backward(
    dy: Any,
    x: Any,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: float = 1.0,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `x` and the gradient `dy` for `logsumexp(x)`.

    `dy` has the shape that `logsumexp` gives for the same `axis` and `keepdims`. With
    `accumulate`, the gradient is added to `out`.
    """
    operation, arrays = operations.LOGSUMEXP_BACKWARD, {"dy": dy, "x": x}
    operation, arrays = masked(operation, arrays, bias, mask, causal, lengths)
    return dispatch(
        operation, arrays, out, device, axis, temperature, keepdims=keepdims, accumulate=accumulate
    )


def segment_softmax(
    x: Any,
    offsets: Any,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """A softmax over each segment `offsets[i]:offsets[i + 1]` of `axis`.

    `offsets` runs from 0 to the axis's length and never decreases. Bad offsets are a ValueError
    on the host. On `x`'s device, they give NaN wherever no good segment lies.
    """
    job = Job(operations.SEGMENT_SOFTMAX, {"x": x}, out, device, axis, temperature)
    return job.run(in_segments(job.call, offsets))


def segment_softmax_backward(
    dy: Any,
    y: Any,
    offsets: Any,
    axis: Axis = -1,
    *,
    temperature: float = 1.0,
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = segment_softmax(x, offsets)` and the gradient `dy` for `y`.

    With `accumulate`, it is added to `out`.
    """
    operation, arrays = operations.SOFTMAX_BACKWARD, {"dy": dy, "y": y}
    job = Job(operation, arrays, out, device, axis, temperature, accumulate=accumulate)
    return job.run(in_segments(job.call, offsets))


def _lazily(*arguments: Any, **options: Any) -> Any:
    from ._dask import along_rows  # Dask is optional.

    return along_rows(*arguments, **options)
