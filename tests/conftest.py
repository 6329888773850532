import os

import pytest
from engines import DEVICES, ENGINES, OPENCL
from walks import EVERY_WALK

pytest_plugins = ["command"]

os.environ.pop("CLSOFTMAX_DEVICE", None)


def pytest_sessionstart():
    if not OPENCL:
        pytest.exit("no OpenCL device was found; scripts/test installs PoCL", returncode=1)


def pytest_report_header():
    return [f"device {device}" for device in DEVICES]


@pytest.fixture(params=ENGINES, ids=str)
def engine(request):
    with request.param.disguised() as engine:
        yield engine


@pytest.fixture(params=DEVICES, ids=lambda device: f"{device.backend}{device.index}")
def device(request):
    return request.param


@pytest.fixture(params=OPENCL, ids=lambda device: f"opencl{device.index}")
def opencl_device(request):
    return request.param


@pytest.fixture(params=EVERY_WALK, ids=str)
def walk(request):
    with request.param.taken() as walk:
        yield walk


@pytest.fixture
def ran(caplog):
    """Gives the geometry of each launch since it was last asked."""

    def since_last():
        steps = [record.args[0] for record in caplog.records if record.msg.startswith("plan:")]
        caplog.clear()
        return [step.geometry for step in steps]

    with caplog.at_level("DEBUG", "clsoftmax"):
        yield since_last
