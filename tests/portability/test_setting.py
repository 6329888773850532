"""Each tox environment has the devices that it claims to test."""

import os

from engines import OPENCL, Engine
from reference import logits
from small_walks import AT_OTHER_WIDTHS, ENGINES

import clsoftmax as cs


def _intel(device):
    return "Intel" in Engine(device).context.device.platform.name and len(AT_OTHER_WIDTHS) == 4


def _rusticl(device):
    context = Engine(device).context
    return (context.device.platform.name, device.kind) == (
        "rusticl",
        "gpu",
    ) and context.target.subgroups


def _small_device(device):
    target = Engine(device).context.target
    return (target.float64, target.local_memory, target.max_group_size) == (False, 2**14, 64)


CLAIMS = {
    "oclgrind": lambda device: device.name == "Oclgrind Simulator",
    "intel": _intel,
    "rusticl": _rusticl,
    "two-devices": lambda first, second: first.name != second.name,
    "group-of-one": lambda device: device.limits.max_group_size == 1,
    "small-buffers": lambda device: device.limits.max_buffer == 2**28,
    "small-device": _small_device,
}


def test_the_devices_are_as_claimed():
    assert CLAIMS[os.environ["TOX_ENV_NAME"]](*OPENCL), cs.devices()


def test_subgroups_are_used_where_they_are_claimed(ran):
    """A failed build would pass the other tests, through local memory."""
    for engine in ENGINES + AT_OTHER_WIDTHS:
        with engine.disguised():
            engine.check("softmax", [logits((3, 9 * engine.context.target.max_group_size + 3))])
            assert ("sub_group_reduce" in ran()[0].source) == engine.context.target.subgroups
