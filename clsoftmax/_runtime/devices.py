"""The list of devices, and the ways to name one."""

import logging
import os
import re
import sys
import threading
from dataclasses import asdict, dataclass
from functools import cache
from importlib import import_module
from itertools import islice
from numbers import Integral
from typing import Any

from .._backends.base import Adapter, Limits, Queue
from .._backends.forks import claim_drivers
from .._core.docstrings import with_shared_parameters
from .._core.errors import DeviceError, OutOfMemoryError, first_line
from .._kernels.render import render_probe
from .spellings import FORMS, NamedQueue, OpenCLObject, TorchDevice, is_a, torch_spelling


@dataclass(frozen=True, eq=False)
class Device:
    """A place to compute: one entry of `devices()`. It can be pickled.

    Attributes
    ----------
    index : int
        Its place in `devices()`.
    backend : "opencl", "cuda" or "numpy"
    name : str
    kind : "gpu", "cpu" or "other"
    limits
        `memory`, `max_buffer` and `local_memory` in bytes, `max_group_size`, `compute_units` and
        `float64`.
    """

    __module__ = "clsoftmax"

    index: int
    backend: str
    name: str
    kind: str
    limits: Limits

    def __str__(self) -> str:
        return f"{spelling_of(self)}: {self.name} ({self.backend} {self.kind})"

    # NumPy is the same device wherever it stands in the list, and before there is a list.
    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Device) and str(self) == str(other))

    def __hash__(self) -> int:
        return hash(self.name)

    # A pickle holds plain values, so that it does not depend on where private classes live.
    def __getstate__(self) -> dict[str, Any]:
        return asdict(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, limits=Limits(**state["limits"]))


DeviceSpec = int | str | Device | OpenCLObject | TorchDevice | None

_log = logging.getLogger("clsoftmax")
_discovery_lock = threading.Lock()


def devices() -> list[Device]:
    """Every device that can be named, whether or not its driver works.

    Returns
    -------
    list of Device
        OpenCL GPUs (discrete ones first), CUDA GPUs, other OpenCL devices, and last NumPy.

    Examples
    --------
    >>> cs.devices()[-1].name
    'NumPy'
    """
    return list(_table())


@with_shared_parameters
def get_device(spec: DeviceSpec = None) -> Device:
    """The device that `spec` names. Every `device=` takes the same spellings.

    Parameters
    ----------
    spec : int, str, Device or a library's device or queue, optional
        An index into `devices()`, which never names NumPy; "opencl:N" or "cuda:N"; "gpu",
        "opencl", "cuda" or "cpu", for the first of that kind that works; "numpy";
        a part of one device's name, in any letter case; a `Device`, `torch.device`,
        `pyopencl.Device` or `pyopencl.CommandQueue`. Without it, the device is the one in
        CLSOFTMAX_DEVICE, or else the first that works, beginning with the one in PYOPENCL_CTX.

    Returns
    -------
    Device
        An entry of `devices()`.

    Raises
    ------
    DeviceError
        If `spec` fits no device, or is a part of several names.

    Examples
    --------
    >>> cs.get_device("numpy").kind
    'cpu'
    """
    wanted = plain_spec(spec_or_default(spec))
    if wanted is None:
        return next(device for device in in_order_of_choice() if not fault_of(device))
    if len(found := _matching(wanted)) == 1:
        return found[0]
    given = f"{wanted!r}{' (from CLSOFTMAX_DEVICE)' if spec is None else ''}"
    if found:
        several = ", ".join(map(spelling_of, found))
        raise DeviceError(f"the name {given} fits several devices ({several}). {_choices()}")
    raise DeviceError(f"there is no device {given}. {_choices()}")


def in_order_of_choice() -> list[Device]:
    """As `devices()`, but the one that PyOpenCL picks from PYOPENCL_CTX is first."""
    listed = devices()
    if not (answers := pyopencl_ctx()):
        return listed
    try:
        from .._backends.opencl import picked_by  # It loads a driver.

        first = _listed(picked_by(answers))
    except (ImportError, DeviceError) as error:
        raise DeviceError(
            f"PYOPENCL_CTX={answers!r} names no device: {error}. It takes a platform, or "
            "platform:device, each as PyOpenCL's number or a part of a name. To overrule it, name "
            f"a device or set CLSOFTMAX_DEVICE. {_choices()}"
        ) from error
    return sorted(listed, key=lambda device: device is not first)


def pyopencl_ctx() -> str:
    return os.environ.get("PYOPENCL_CTX", "")


def plain_spec(spec: Any) -> int | str | Device | NamedQueue | None:
    """The same place, spelled so that a cache may keep it. Text is looked up later."""
    if spec is None or type(spec) in (str, int, Device, NamedQueue):
        return spec  # type: ignore[no-any-return]
    if is_a(spec, "pyopencl", "CommandQueue"):
        return NamedQueue(spec.int_ptr)
    if is_a(spec, "pyopencl", "Device"):
        return _listed(spec)
    if is_a(spec, "torch", "device"):
        return torch_spelling(spec)
    if isinstance(spec, bool) or not isinstance(spec, (Integral, str, Device)):
        raise TypeError(f"device cannot be {spec!r:.80}. {_choices()}")
    return int(spec) if isinstance(spec, Integral) else spec


def spelling_of(device: Device) -> str:
    """A number never names NumPy, or a job whose driver is missing would pass without a kernel."""
    return "numpy" if device.backend == "numpy" else str(device.index)


def spec_or_default(spec: DeviceSpec) -> DeviceSpec:
    return (os.environ.get("CLSOFTMAX_DEVICE") or None) if spec is None else spec


def adapter_of(device: Device) -> Adapter | None:
    """None stands for NumPy."""
    return None if device.backend == "numpy" else _table()[device]


def device_of(queue: Queue | None) -> Device:
    """None stands for NumPy. A caller's sub-device is not listed, and has an index of -1."""
    if queue is None:
        return get_device("numpy")
    a = queue.context.adapter
    listed = (device for device, adapter in _table().items() if adapter is a)
    return next(listed, None) or Device(-1, a.backend, a.name, a.kind, a.limits)


def fault_of(device: Device) -> str | None:
    """Why a device does not work, if it does not."""
    try:
        if adapter := adapter_of(device):
            claim_drivers()
            return _lasting_fault(adapter)
    except DeviceError as error:
        return first_line(error)
    return None


@cache
def _lasting_fault(adapter: Adapter) -> str | None:
    try:
        adapter.own_queue().context.build(render_probe(adapter.target), "probe")
    except OutOfMemoryError:
        raise
    except DeviceError as error:
        _log.debug("%s", error)
        return first_line(error)
    return None


def _matching(spec: int | str | Device | NamedQueue) -> list[Device]:
    if isinstance(spec, NamedQueue):
        return [device_of(spec.adopted())]
    name = spelling_of(spec) if isinstance(spec, Device) else str(spec).strip().lower()
    if name == "numpy":  # It must not start a driver, and is then known only to be the last.
        return devices()[-1:] if _discover.cache_info().currsize else [_numpy_device(-1)]

    listed = devices()
    if isinstance(spec, Device):  # It may have been pickled on another machine.
        return [d for d in listed if d == spec]
    if name == "cpu":
        return [next(d for d in listed if d.kind == "cpu" and not fault_of(d))]
    if name in ("gpu", "opencl", "cuda"):
        of_kind = [d for d in listed if name in (d.kind, d.backend)]
        working = (d for d in of_kind if d is of_kind[-1] or not fault_of(d))  # The last must do.
        return [*islice(working, 1)]
    if match := re.fullmatch(r"(?:(opencl|cuda):)?([0-9]+)", name):
        return [d for d in listed[:-1] if match[1] in (None, d.backend)][int(match[2]) :][:1]
    if re.fullmatch(r"[-+.0-9]*", name):  # A wrong number must not fit a name such as i7-1165G7.
        return []
    whole = [d for d in listed if name == d.name.lower()]
    return whole or [d for d in listed if name in d.name.lower()]


def _listed(handle: Any) -> Device:
    """The entry for a `pyopencl.Device`."""
    for device, adapter in _table().items():
        if device.backend == "opencl" and adapter.device == handle:  # type: ignore[union-attr]
            return device
    raise DeviceError(
        f"{handle.name.strip()} is a sub-device or is not available, and so is not listed; "
        "for a sub-device, pass a pyopencl.CommandQueue on it"
    )


def _choices() -> str:
    listing = "".join(f"\n  {device}" for device in devices())
    if len(devices()) == 1:
        listing += "\nNo OpenCL or CUDA device was found; `softmax --check` says why."
    return f"A device is {FORMS}. The devices are:{listing}"


def _table() -> dict[Device, Adapter | None]:
    if _discover.cache_info().currsize:
        return _discover()
    claim_drivers()
    with _discovery_lock:
        return _discover()


@cache
def _discover() -> dict[Device, Adapter | None]:
    opencl = _adapters_of("opencl")
    gpus = sorted((a for a in opencl if a.kind == "gpu"), key=lambda a: a.integrated)
    adapters = [*gpus, *_adapters_of("cuda"), *(a for a in opencl if a.kind != "gpu")]
    table: dict[Device, Adapter | None] = {
        Device(index, a.backend, a.name, a.kind, a.limits): a for index, a in enumerate(adapters)
    }
    table[_numpy_device(len(table))] = None
    return table


def _adapters_of(backend: str) -> list[Adapter]:
    try:
        return list(import_module(f".._backends.{backend}", __package__).find_adapters())
    except Exception as error:  # Whatever is wrong with one backend, the other must work.
        _log.debug("%s is unavailable: %s", backend, error)
        return []


def _numpy_device(index: int) -> Device:
    known = hasattr(os, "sysconf")  # Windows lacks it.
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if known else 0
    limits = Limits(
        memory=memory,
        max_buffer=sys.maxsize,
        local_memory=0,
        max_group_size=1,
        compute_units=1,
        float64=True,
    )
    return Device(index, "numpy", "NumPy", "cpu", limits)
