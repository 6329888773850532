"""The ways to name a device, as far as they can be read without the list of devices."""

import sys
from typing import Any, NamedTuple, Protocol

from .._backends.forks import claim_drivers

FORMS = (
    'an index, "opencl:N", "cuda:N", "gpu", "cpu", "opencl", "cuda", "numpy", a part of one '
    "device's name, a Device, a torch.device, a pyopencl.Device or a pyopencl.CommandQueue"
)


class OpenCLObject(Protocol):
    """A `pyopencl.Device` or a `pyopencl.CommandQueue`."""

    @property
    def int_ptr(self) -> int: ...


class TorchDevice(Protocol):
    @property
    def type(self) -> str: ...


class NamedQueue(NamedTuple):
    """Stands for a caller's queue in the keys of caches, which would keep the queue itself alive.

    It may be used only in the call that named the queue.
    """

    pointer: int

    def adopted(self) -> Any:
        claim_drivers()
        from .._backends.opencl import queue_at  # It loads a driver.

        return queue_at(self.pointer)

    def __repr__(self) -> str:
        return f"<pyopencl.CommandQueue at {self.pointer:#x}>"


def check_can_travel(spec: Any) -> None:
    """Dask's tasks run after the call has returned, and perhaps in another process."""
    if isinstance(spec, NamedQueue):
        raise TypeError(
            "device is a pyopencl.CommandQueue, which cannot go to Dask's workers; "
            "pass its device, as in device=queue.device"
        )


def is_a(spec: Any, library: str, class_name: str) -> bool:
    """The library is not imported to find out."""
    return library in sys.modules and isinstance(
        spec, getattr(sys.modules[library], class_name, ())
    )


def torch_spelling(device: Any) -> str:
    """As in PyTorch, a CUDA device without an index is the current one."""
    if device.type == "cpu":
        return "cpu"
    if device.type != "cuda":  # The bare word might be a part of some device's name.
        return f"torch.device({device.type})"
    if device.index is not None:
        return f"cuda:{device.index}"
    cuda = sys.modules["torch"].cuda
    return f"cuda:{cuda.current_device() if cuda.is_initialized() else 0}"
