import os

import pytest
from engines import DEVICES, ENGINES, OPENCL
from walks import EVERY_WALK

import clsoftmax as cs

pytest_plugins = ["budget", "command", "thinning"]

os.environ.pop("CLSOFTMAX_DEVICE", None)
os.environ.pop("PYOPENCL_CTX", None)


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
def ran():
    """Gives the launches since it was last asked."""

    def since_last():
        new, launches[:] = [*launches], []
        return new

    with cs.record() as launches:
        yield since_last
