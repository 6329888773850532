"""The bounds hold on a device that flushes subnormal numbers, as OpenCL allows."""

import numpy as np
import pytest
from activation_reference import exact_gradient
from checks import check_activation, check_fused, run_activation_backward, run_normalize
from engines import ENGINES, poisoned
from reference import BFLOAT16, assert_right, assert_within
from thinning import cpu_kernels_only, on_cpu_drivers

import clsoftmax as cs
from clsoftmax._backends.opencl.description import target_of
from clsoftmax._host import routing


@pytest.fixture(params=[each for each in ENGINES if each.device.backend == "opencl"], ids=str)
def engine(request, monkeypatch):
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-cl-denorms-are-zero")
    device = request.param.context.device
    assert target_of(device, request.param.device.limits).flushes
    with request.param.disguised(flushes=True) as engine:
        yield engine


def test_the_stand_in_flushes(engine):
    tiny = np.float32([-1e-38, -2e-37 * 10])
    y = engine.run(lambda x, **where: cs.activate(x, "leaky", **where), [tiny], poisoned(2, "f"))
    assert y[0] == 0 != y[1]


@on_cpu_drivers("dtype", cpu=["bfloat16", "float64"], gpu=["float32"])
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16, np.float64], ids=str)
def test_normalize(engine, dtype):
    engine.require(dtype)
    unit = 1e-308 if dtype == np.float64 else 1e-38
    rows = [[2, 1, 1], [1e-2, -3e-2, 6e-2], [1e10, 1, 0], [1.5, -1.25, 0]]
    x = (np.array(rows) * unit).astype(dtype)
    assert_right("normalize", run_normalize(engine, x)[0], [x])


def faint_rivals():
    x = np.full((2, 50257), -87.5, np.float32)
    x[0, 0], x[1, 1:], x[1, -1] = 0, -95, 0
    return x


@cpu_kernels_only
def test_many_subnormal_weights_add_up(engine):
    x = faint_rivals()
    engine.check("log_softmax", [x])
    loss, _ = check_fused(engine, x, np.array([0, 50256]), reduction="none")
    assert loss[0] == pytest.approx(50256 * np.exp(-87.5), rel=1e-5, abs=0)


@cpu_kernels_only
def test_they_add_up_in_chunks(engine, monkeypatch, ran):
    monkeypatch.setattr(routing, "_room", lambda _: 2**17)
    monkeypatch.setattr(routing, "_goes_whole", lambda *_: False)
    x = faint_rivals()[:1]
    assert_right("log_softmax", cs.log_softmax(x, device=engine.device), [x])
    assert len(ran()) > 3


@on_cpu_drivers("name", cpu=["silu", "gelu"], gpu=["mish", "gelu_tanh"])
@pytest.mark.parametrize(
    ("name", "start", "stop"),
    [("silu", -95, -60), ("mish", -95, -60), ("gelu_tanh", -10.5, -8), ("gelu", -13.6, -11)],
)
def test_tails(engine, name, start, stop):
    x = np.float32([*np.linspace(start, stop, 500), -np.inf, -3e38, np.inf, 1])
    check_activation(engine, name, x)
    dy = np.ones_like(x)
    dx = run_activation_backward(engine, name, dy, "x", x)
    assert_within(dx, *exact_gradient(name, dy, "x", x))
