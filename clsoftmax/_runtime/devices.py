"""The list of devices, and the ways to name one."""

import logging
import os
import re
import sys
import threading
from dataclasses import asdict, dataclass
from functools import cache
from importlib import import_module
from numbers import Integral
from typing import Any

from .._backends.base import Adapter, Limits, Queue
from .._backends.forks import claim_drivers
from .._core.errors import DeviceError, OutOfMemoryError, first_line
from .._kernels.render import render_probe


@dataclass(frozen=True, eq=False)
class Device:
    """A place to compute: one entry of `devices()`."""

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


DeviceSpec = int | str | Device | None

_log = logging.getLogger("clsoftmax")
_discovery_lock = threading.Lock()


def devices() -> list[Device]:
    """OpenCL GPUs (discrete ones first), CUDA GPUs, other OpenCL devices, and last NumPy."""
    return list(_table())


def get_device(spec: DeviceSpec = None) -> Device:
    """The device that `spec` names.

    `spec` is an index into `devices()`, "opencl:N", "cuda:N", "cpu", "numpy" or a `Device`. An
    index never names NumPy. With None, it is the one in CLSOFTMAX_DEVICE, or else the first that
    works.
    """
    wanted = spec_or_default(spec)
    if wanted is None:
        return next(device for device in devices() if not fault_of(device))
    found = _matching(wanted)
    if not found:
        listing = "".join(f"\n  {device}" for device in devices())
        source = " (from CLSOFTMAX_DEVICE)" if spec is None else ""
        if len(devices()) == 1:
            listing += "\nNo OpenCL or CUDA device was found; `softmax --check` says why."
        raise DeviceError(f"there is no device {wanted!r}{source}; the devices are:{listing}")
    return found[0]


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


def check_spelling(spec: Any) -> None:
    if isinstance(spec, bool) or not isinstance(spec, Integral | str | Device | None):
        raise TypeError(f"device must be an index, a name or a Device, not {spec!r}")


def _matching(spec: DeviceSpec) -> list[Device]:
    check_spelling(spec)
    name = spelling_of(spec) if isinstance(spec, Device) else str(spec)
    if name == "numpy":  # It must not start a driver, and is then known only to be the last.
        return devices()[-1:] if _discover.cache_info().currsize else [_numpy_device(-1)]

    listed = devices()
    if isinstance(spec, Device):  # It may have been pickled on another machine.
        return [d for d in listed if d == spec]
    if name == "cpu":
        return [next(d for d in listed if d.kind == "cpu" and not fault_of(d))]
    if match := re.fullmatch(r"(?:(opencl|cuda):)?([0-9]+)", name):
        return [d for d in listed[:-1] if match[1] in (None, d.backend)][int(match[2]) :]
    return []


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
