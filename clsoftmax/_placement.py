"""Decides where a call runs."""

import logging
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from math import prod

from ._arrays.host import HostView
from ._arrays.kind import View, is_from_python
from ._backends.base import Adapter, DeviceView, Queue
from ._backends.forks import drivers_are_inherited
from ._devices import Device, DeviceSpec, adapter_of, devices, fault_of, get_device, spec_or_default
from ._dtypes import FLOAT64
from ._errors import DeviceError, FallbackWarning

_log = logging.getLogger("clsoftmax")

# With no device named, host arrays with fewer values than this run on NumPy.
MIN_DEVICE_VALUES = 2**15
MIN_DEVICE_VALUES_OF_PLAIN_SOFTMAX = 2**18

_REMEDY = (
    "`softmax --check` names the cause. Where no driver is installed, install your GPU's, or PoCL "
    'for the CPU (on Debian, pocl-opencl-icd). To choose NumPy, pass device="numpy"'
)
_warned: set[str] = set()


def shared_queue(
    views: Mapping[str, View], spec: DeviceSpec, sent: Iterable[View] = ()
) -> Queue | None:
    """The queue of the first view, if the views are on a device. All must be in one place.

    The device must also have the types of what is to be `sent` there.
    """
    (first_name, first), *others = views.items()
    for name, view in others:
        if _context_of(view) is not _context_of(first):
            raise ValueError(
                f"{name} is {_whereabouts(view)} and {first_name} is {_whereabouts(first)}; "
                "they must be on one device, in one context"
            )
    if isinstance(first, HostView):
        return None

    adapter = first.queue.context.adapter
    if spec is not None and adapter_of(named := get_device(spec)) is not adapter:
        raise ValueError(f"device={spec!r} is {named}, but {first_name} is {_whereabouts(first)}")
    _require_float64(adapter, [*views.values(), *sent])
    if _log.isEnabledFor(logging.DEBUG):
        _log.debug("device: %s, where %s is", _device_of(first.queue), first_name)
    return first.queue


def queue_for_host_data(
    views: Sequence[HostView], spec: DeviceSpec, min_values: int, buffer_bytes: int = 0
) -> Queue | None:
    """The queue that is to take host arrays, or None for NumPy. The first view leads."""
    wanted = spec_or_default(spec)
    small = wanted is None and max(prod(view.shape) for view in views) < min_values
    if small:
        _log.debug("device: NumPy (numpy cpu), as the input is small")
        return None

    device = _first_able(views, buffer_bytes) if wanted is None else get_device(spec)
    _log.debug("device: %s", device or "NumPy (numpy cpu)")
    adapter = adapter_of(device) if device else None
    if adapter is None:
        return None
    _require_float64(adapter, views)
    return adapter.own_queue()


def _first_able(views: Sequence[HostView], buffer_bytes: int) -> Device | None:
    try:
        *candidates, _ = devices()
    except DeviceError as error:
        warn_of_fallback(str(error))
        return None
    reasons = []
    for device in candidates:
        reason = _objection(device, views, buffer_bytes)
        if reason is None:
            return device
        reasons.append(f"device {device.index} cannot be used: {reason}")
    warn_of_fallback("; ".join(reasons) or "no OpenCL or CUDA device was found")
    return None


def warn_of_fallback(why: str) -> None:
    if why not in _warned:
        _warned.add(why)
        remedy = "" if drivers_are_inherited() else f" {_REMEDY}."
        message = f"running on NumPy, which is slow, because {why}.{remedy}"
        warnings.warn(message, FallbackWarning, stacklevel=_callers_level())


def _callers_level() -> int:
    """The `stacklevel` at which our caller's warning names the first frame outside the library."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    return level


def _objection(device: Device, views: Sequence[HostView], buffer_bytes: int) -> str | None:
    if not device.limits.float64 and _need_float64(views):
        return "it has no float64"
    if buffer_bytes > device.limits.max_buffer:
        return "the array does not fit in one of its buffers"
    return fault_of(device)


def _need_float64(views: Sequence[View]) -> bool:
    return any(view.dtype is FLOAT64 and not is_from_python(view) for view in views)


def _require_float64(adapter: Adapter, views: Sequence[View]) -> None:
    if not adapter.limits.float64 and _need_float64(views):
        raise DeviceError(f"{adapter.name} has no float64; convert the arrays to float32")


def _context_of(view: View) -> object:
    return view.queue.context if isinstance(view, DeviceView) else None


def _whereabouts(view: View) -> str:
    if isinstance(view, HostView):
        return "in host memory"
    return f"on {_device_of(view.queue)} in {view.queue.context}"


def _device_of(queue: Queue) -> Device | str:
    """A caller's sub-device is not listed."""
    adapter = queue.context.adapter
    return next((device for device in devices() if adapter_of(device) is adapter), adapter.name)
