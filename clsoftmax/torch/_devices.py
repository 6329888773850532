"""A device as text, since a PyTorch operator takes no objects."""

import operator
import re

from .._runtime.devices import Device, DeviceSpec, device_of, get_device, plain_spec, spelling_of
from .._runtime.spellings import NamedQueue


def spec_as_text(spec: DeviceSpec) -> str:
    """A queue is its device and its address."""
    plain = plain_spec(spec)
    if isinstance(plain, NamedQueue):
        return f"{spelling_of(get_device(spec))}@{plain.pointer:#x}"
    if isinstance(plain, Device):
        plain = "numpy" if plain.backend == "numpy" else plain.index
    # With dynamic shapes an int is a symbol, which has no text until `index` fixes it.
    return str(operator.index(plain) if isinstance(plain, int) else plain)


def spec_from_text(text: str) -> DeviceSpec:
    """A backward pass may come after its queue has been released, and then gets only the device."""
    if not (match := re.fullmatch(r"(-?[0-9]+)@(0x[0-9a-f]+)", text)):
        return text
    from .._backends.opencl import remembered_queue  # It loads a driver.

    queue = remembered_queue(int(match[2], 16))
    if queue and spelling_of(device_of(queue)) == match[1]:
        return queue.handle
    return match[1]
