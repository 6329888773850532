from dataclasses import replace

import pytest
from engines import OPENCL, Engine
from silence import silence
from small_walks import ENGINES, WALKS

from clsoftmax._kernels.plan import thresholds


def pytest_addoption(parser):
    parser.addoption("--no-float64", action="store_true", help="describe devices as without it")


def pytest_configure(config):
    for device in OPENCL if config.getoption("--no-float64") else []:
        context = Engine(device).context
        context.adapter.limits = replace(device.limits, float64=False)
        context.target = context.target._replace(float64=False)


@pytest.fixture(autouse=True)
def _small_and_silent(monkeypatch, capfd):
    monkeypatch.setattr(thresholds, "SCRATCH_SHARE", 1)
    monkeypatch.setattr(thresholds, "SCRATCH_SHARE_ACROSS", 1)
    monkeypatch.setattr(thresholds, "MIN_CHUNK_STEPS", 4)
    with silence(capfd):
        yield


@pytest.fixture(params=ENGINES, ids=str)
def engine(request):
    with request.param.disguised() as engine:
        yield engine


@pytest.fixture(params=WALKS, ids=str)
def walk(request):
    with request.param.taken() as walk:
        yield walk
