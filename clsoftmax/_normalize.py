"""Division by a signed sum, and its gradient."""

from typing import Any, NamedTuple

from . import _operations as operations
from ._arguments import Axis
from ._devices import DeviceSpec
from ._dispatch import dispatch
from ._job import Job
from ._parts import in_batch


class Normalized(NamedTuple):
    y: Any
    sums: Any


def normalize(
    x: Any,
    axis: Axis = -1,
    *,
    batch_size: int | None = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Normalized:
    """`y = x / sums` and `sums = x.sum(axis)`. A sum of 0 gives infinities and NaN, as in IEEE 754.

    `out` takes `y`, which is right even if the sum overflows. The sums of 16-bit types are float32.
    With `batch_size`, the later entries along axis 0 are unused slots: whatever they hold, their
    `y` is NaN and their sum 0.
    """
    if batch_size is None:
        return Normalized(*dispatch(operations.NORMALIZE, {"x": x}, out, device, axis))
    job = Job(operations.NORMALIZE, {"x": x}, out, device, axis)
    return Normalized(*job.run(*in_batch(job.call, batch_size)))


def normalize_backward(
    dy: Any,
    y: Any,
    sums: Any,
    axis: Axis = -1,
    *,
    batch_size: int | None = None,
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y, sums = normalize(x)` and the gradient `dy` for `y`.

    It is NaN in unused slots, and for an infinite sum. With `accumulate`, it is added to `out`.
    """
    operation, arrays = operations.NORMALIZE_BACKWARD, {"dy": dy, "y": y, "sums": sums}
    if batch_size is None:
        return dispatch(operation, arrays, out, device, axis, accumulate=accumulate)
    job = Job(operation, arrays, out, device, axis, accumulate=accumulate)
    return job.run(*in_batch(job.call, batch_size))
