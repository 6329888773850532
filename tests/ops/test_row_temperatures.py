"""A temperature for each row."""

import warnings

import numpy as np
import pytest
from checks import check_fused, check_masked, check_segments, labels_for, offsets_of, segment_inputs
from engines import COMPILING, Engine
from masked_reference import coarse
from reference import (
    BACKWARD,
    BFLOAT16,
    FORWARD,
    assert_right,
    inputs_for,
    logits,
    temperatures_for,
    with_special_rows,
)
from thinning import on_cpu_drivers

import clsoftmax as cs

SHAPE = (37, 203)


# test_masks.py has these temperatures on every walk. Here terms are kept, and widths are mixed.
@on_cpu_drivers(
    "walk",
    cpu=["short", "few vectors streaming", "kept", "kept streaming", "too long to keep streaming"],
    gpu=["slabs", "packs across", "exchange", "ragged"],
)
def test_each_walk_with_a_wider_result(walk):
    x, temperature = with_special_rows(walk.shape, 1, BFLOAT16), temperatures_for(walk.shape, 1)
    walk.engine.check(
        "softmax", [x], 1, temperature=temperature * np.float32(0.7), dtype=np.float32
    )


@pytest.mark.parametrize("name", [*FORWARD, *BACKWARD, "entropy", "entropy_backward"])
def test_every_function(device, name):
    temperature = np.geomspace(0.05, 20, 37, dtype=np.float32)
    Engine(device).check(
        name, inputs_for(name, logits(SHAPE), -1, temperature), temperature=temperature
    )


def test_no_temperature_overflows(device):
    temperature = np.geomspace(2.0**-126, 3e38, 37).astype(np.float32)
    x = (logits(SHAPE, scale=0.2) * temperature[:, None].astype(np.float64)).astype(np.float32)
    x[:2], x[-2:, :2] = logits((2, 203)), (3e38, -3e38)
    Engine(device).check("log_softmax", [x], temperature=temperature)


def test_one_value_serves_a_rows_groups_beside_a_bias(device):
    options = {"temperature": temperatures_for((37, 204)), "bias": coarse(204, seed=2), "groups": 2}
    check_masked(Engine(device), "softmax", coarse((37, 204)), **options)


@on_cpu_drivers(
    "name axis", cpu=["softmax 0", "softmax_backward 1"], gpu=["softmax 1", "softmax_backward 0"]
)
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("name", ["softmax", "softmax_backward"])
def test_one_value_serves_a_rows_segments(engine, name, axis):
    offsets = offsets_of([3, 0, 20_000, *[7] * 100])
    x = np.ascontiguousarray(np.moveaxis(logits((offsets[-1], 3)), 0, axis))
    temperature = np.float32([0.7, 1, 3])
    inputs = segment_inputs(name, x, offsets, axis, temperature)
    check_segments(engine, name, inputs, offsets, axis, temperature)


@pytest.mark.parametrize(
    "temperature", [0.7, 2.0**-70, temperatures_for(SHAPE)], ids=["one", "extreme", "each"]
)
def test_the_loss(device, temperature):
    x = logits(SHAPE, scale=4 * np.min(temperature))
    check_fused(Engine(device), x, labels_for(SHAPE), temperature=temperature, z_loss=1e-3)


@pytest.mark.parametrize(
    "given", [[0.5, 2, 1], np.array([0.5, 2, 1]), np.float16([[0.5], [2], [1]])], ids=repr
)
def test_it_may_stay_on_the_host_and_leaves_the_type_alone(device, given):
    x = logits((3, 203))
    y = cs.to_numpy(cs.softmax(cs.to_device(x, device), temperature=given, device=device))
    assert y.dtype == np.float32
    assert_right("softmax", y, [x], temperature=np.array([0.5, 2, 1]))


@pytest.mark.parametrize("bad", [0, -1, np.inf, np.nan, 1e-50, 1e50])
def test_a_bad_value_on_the_host_is_refused(device, bad):
    x = cs.to_device(logits((3, 203)), device)
    cs.softmax(x, temperature=np.array([1.0, 2, 3]), device=device)
    with pytest.raises(ValueError, match="temperature holds"):
        cs.softmax(x, temperature=np.array([1.0, bad, 3]), out=x, device=device)
    assert np.array_equal(cs.to_numpy(x), logits((3, 203)))


@pytest.mark.parametrize("device", COMPILING, ids=lambda d: f"{d.backend}{d.index}")
@pytest.mark.parametrize("name", ["softmax", "logsumexp", "entropy", "softmax_backward"])
def test_a_bad_value_on_a_device_makes_its_row_nan(device, name):
    temperature = np.ones(37, np.float32)
    temperature[:4] = 0, -1, np.inf, np.nan
    inputs = inputs_for(name, logits(SHAPE))
    y = Engine(device).call(name, inputs, temperature=temperature)
    assert np.isnan(y[:4]).all()
    assert_right(name, y[4:], [each[4:] for each in inputs])


def test_bad_shapes_and_types():
    x = logits((3, 3, 5))
    with pytest.raises(ValueError, match=r"temperature has shape \(5,\)"):
        cs.softmax(x, temperature=np.ones(5))
    with pytest.raises(ValueError, match="from either end"):
        cs.softmax(x, temperature=np.ones(3))
    with pytest.raises(TypeError, match="temperature has dtype bool"):
        cs.softmax(x[0], temperature=[True] * 3)


@pytest.mark.parametrize("number", [np.longdouble(2), np.array(2, object), np.array(2.0)], ids=repr)
def test_a_lone_value_on_the_host_is_a_number(number):
    x = logits((3, 5))
    np.testing.assert_array_equal(cs.softmax(x, temperature=number), cs.softmax(x, temperature=2))


def test_an_operand_from_broadcast_arrays_gives_no_warning():
    x = logits((3, 5))
    temperature, _ = np.broadcast_arrays(2.0, np.ones(3))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        results = [cs.softmax(each, temperature=temperature) for each in (x, x.tolist())]
    np.testing.assert_allclose(results, [cs.softmax(x, temperature=2)] * 2, 1e-6)
