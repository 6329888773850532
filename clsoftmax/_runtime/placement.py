"""Decides where a call runs."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

from .._backends.base import Adapter, Queue
from .._backends.forks import drivers_are_inherited
from .._core.errors import DeviceError, FallbackWarning
from .._core.views import View
from .devices import (
    Device,
    adapter_of,
    device_of,
    devices,
    fault_of,
    get_device,
    in_order_of_choice,
    plain_spec,
    spec_or_default,
)
from .spellings import NamedQueue

_REMEDY = (
    "`softmax --check` names the cause. Where no driver is installed, install your GPU's, or PoCL "
    'for the CPU (on Debian, pocl-opencl-icd). To choose NumPy, pass device="numpy"'
)
_warned: set[str] = set()


def shared_queue(views: Sequence[tuple[str, View]], spec: Any) -> Any:
    """The queue of the first named view, or None on the host. All must be in one place."""
    if not views:
        return None
    (first_name, first), *others = views
    for name, view in others:
        if (view.queue and view.queue.context) is not (first.queue and first.queue.context):
            raise ValueError(
                f"{name} is {_whereabouts(view.queue)} and {first_name} is "
                f"{_whereabouts(first.queue)}; they must be on one device, in one context"
            )
    if first.queue and spec is not None:
        _check_named(plain_spec(spec), first_name, first)
    return first.queue


def _check_named(spec: Any, name: str, view: Any) -> None:
    if isinstance(spec, NamedQueue):
        if (queue := spec.adopted()).context is not view.queue.context:
            raise ValueError(
                f"device={spec!r} is {_whereabouts(queue)}, but {name} is "
                f"{_whereabouts(view.queue)}; they must be on one device, in one context"
            )
    elif adapter_of(named := get_device(spec)) is not view.queue.context.adapter:
        raise ValueError(f"device={spec!r} is {named}, but {name} is {_whereabouts(view.queue)}")


def queue_for_host_data(
    spec: Any, float64: bool, large: bool = True, buffer_bytes: int = 0
) -> Queue | None:
    """The queue that is to take host arrays, or None for NumPy."""
    if isinstance(spec := plain_spec(spec), NamedQueue):
        queue: Queue = spec.adopted()
        require_float64(queue.context.adapter, float64)
        return queue
    if spec_or_default(spec) is not None:
        device: Device | None = get_device(spec)
    else:
        device = _first_able(float64, buffer_bytes) if large else None
    if not (adapter := device and adapter_of(device)):
        return None
    require_float64(adapter, float64)
    return adapter.own_queue()


def require_float64(adapter: Adapter, needed: bool) -> None:
    if needed and not adapter.limits.float64:
        raise DeviceError(f"{adapter.name} has no float64; convert the arrays to float32")


def _first_able(float64: bool, buffer_bytes: int) -> Device | None:
    try:
        devices()
    except DeviceError as error:
        warn_of_fallback(str(error))
        return None
    reasons = []
    for device in in_order_of_choice()[:-1]:
        reason = _objection(device, float64, buffer_bytes)
        if reason is None:
            return device
        reasons.append(f"device {device.index} cannot be used: {reason}")
    warn_of_fallback("; ".join(reasons) or "no OpenCL or CUDA device was found")
    return None


def _objection(device: Device, float64: bool, buffer_bytes: int) -> str | None:
    if float64 and not device.limits.float64:
        return "it has no float64"
    if buffer_bytes > device.limits.max_buffer:
        return "the array does not fit in one of its buffers"
    return fault_of(device)


def warn_of_fallback(why: str) -> None:
    if why not in _warned:
        _warned.add(why)
        remedy = "" if drivers_are_inherited() else f" {_REMEDY}."
        message = f"running on NumPy, which is slow, because {why}.{remedy}"
        warnings.warn(message, FallbackWarning, stacklevel=_callers_level())


def _callers_level() -> int:
    """The `stacklevel` at which our caller's warning names the first frame outside the library."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("clsoftmax."):
        frame, level = frame.f_back, level + 1
    return level


def _whereabouts(queue: Queue | None) -> str:
    return f"on {device_of(queue)} in {queue.context}" if queue else "in host memory"
