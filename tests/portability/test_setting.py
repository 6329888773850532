"""Each tox environment has the devices that it claims to test."""

import os

from engines import OPENCL, Engine
from small_walks import AT_OTHER_WAVES, ENGINES

import clsoftmax as cs


def _intel(device):
    waves = {engine.disguise.get("wave") for engine in ENGINES + AT_OTHER_WAVES}
    return "Intel" in Engine(device).context.device.platform.name and {8, 16, 32} <= waves


def _small_device(device):
    target = Engine(device).context.target
    return (target.float64, target.local_memory, target.max_group_size) == (False, 2**14, 64)


CLAIMS = {
    "oclgrind": lambda device: device.name == "Oclgrind Simulator",
    "intel": _intel,
    "two-devices": lambda first, second: first.name != second.name,
    "group-of-one": lambda device: device.limits.max_group_size == 1,
    "small-buffers": lambda device: device.limits.max_buffer == 2**28,
    "small-device": _small_device,
}


def test_the_devices_are_as_claimed():
    assert CLAIMS[os.environ["TOX_ENV_NAME"]](*OPENCL), cs.devices()
