"""Inputs that have broken other softmax libraries, with their values written out."""

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose
from reference import FLOATS, logits
from thinning import on_cpu_drivers

import clsoftmax as cs

CASES = {
    "cold": ("softmax", [0.9, 0.1], 0.01, [1, 1.8048567e-35]),
    "large": ("softmax", [1e8, 1e8], 1, [0.5, 0.5]),
    "frozen": ("softmax", [30, 20, 10], 1e-38, [1, 0, 0]),
    "late": ("softmax", [-inf] * 4998 + [1, 2], 1, [0] * 4998 + [0.26894142, 0.73105858]),
    "void row": (
        "softmax",
        [[-inf] * 3, [1, 2, 3]],
        1,
        [[nan] * 3, [0.09003057, 0.24472847, 0.66524096]],
    ),
    "infinite": ("logsumexp", [2, inf, 5], 1, inf),
    "winner": ("log_softmax", [0, -25], 1, [-1.3887944e-11, -25]),
    "two rows": ("softmax", [[0, 3], [5, 5]], 1, [[0.04742587, 0.95257413], [0.5, 0.5]]),
    "many rows": ("softmax", np.zeros((70000, 2)), 1, 0.5),
    "long row": ("softmax", np.zeros((1, 70001)), 1, 1 / 70001),
    "empty rows": ("logsumexp", np.zeros((2, 0)), 1, [-inf, -inf]),
}


@pytest.mark.parametrize(("name", "x", "temperature", "expected"), CASES.values(), ids=CASES)
def test_case(engine, name, x, temperature, expected):
    result = engine.call(name, [np.array(x, np.float32)], temperature=temperature)
    assert_allclose(result, expected, rtol=1e-6 if temperature == 1 else 2e-5)


@on_cpu_drivers("dtype", gpu=["bfloat16", "float32"])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_one_to_800(engine, dtype):
    y = engine.check("softmax", [np.arange(1, 801).astype(dtype)]).astype(np.float64)
    assert y.sum() == pytest.approx(1, rel=2**-7)
    if dtype.itemsize > 2:
        assert y[-3:].round(3).tolist() == [0.086, 0.233, 0.632]


def test_float16_zeros(engine):
    assert (engine.call("softmax", [np.zeros(4096, np.float16)]) == 2**-12).all()


def test_a_work_group_of_one(engine):
    with engine.disguised(max_group_size=1):
        assert_allclose(engine.call("softmax", [np.zeros(1000, np.float32)]), 0.001, rtol=1e-6)


def test_the_same_bits_every_time(engine):
    x = logits((64, 2049))
    repeats = 200 if engine.device.kind == "gpu" else 5
    assert len({engine.call("softmax", [x]).tobytes() for _ in range(repeats)}) == 1


def test_more_than_2_to_the_31_values(device):
    if device.kind != "gpu" or device.limits.max_buffer < 2**33:
        pytest.skip("it takes a GPU with large buffers")
    x = cs.to_device(np.zeros((2097153, 1024), np.float16), device)
    y = cs.to_numpy(cs.softmax(x, out=x)).view(np.uint16)
    assert y.min() == y.max() == np.float16(2**-10).view(np.uint16)
