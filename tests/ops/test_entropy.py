"""The entropy of a softmax, and its gradient."""

import numpy as np
import pytest
from checks import check_masked, some_lengths, some_mask
from engines import Engine
from masked_reference import coarse
from reference import (
    BFLOAT16,
    FLOATS,
    assert_right,
    assert_within,
    exact,
    inputs_for,
    logits,
    with_special_rows,
)
from thinning import on_cpu_drivers

import clsoftmax as cs

SHAPE = (37, 203)
BOTH = ["entropy", "entropy_backward"]


@on_cpu_drivers(
    "walk",
    cpu=["short", "many interleaved", "few vectors", "kept", "long across", "sweeps"],
    gpu=["slabs", "packs across", "ragged", "sweeps", "sweeps across"],
)
def test_each_walk(walk, ran):
    for x in logits(walk.shape), with_special_rows(walk.shape, 1, np.float32):
        walk.engine.check("entropy", [x], 1, temperature=0.7)
    # With one result a row, nothing needs holding.
    assert ran()[0].strategy == {"exchange": "sweeps/gather", "streamed_rows": "rows"}.get(
        walk.strategy, walk.strategy
    )


@on_cpu_drivers(
    "name dtype",
    cpu=[
        "entropy bfloat16",
        "entropy float32",
        "entropy_backward float16",
        "entropy_backward float32",
        "entropy_backward float64",
    ],
)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", BOTH)
def test_each_dtype(device, name, dtype):
    Engine(device).check(name, inputs_for(name, with_special_rows(SHAPE, 1, dtype)))


def test_the_types_of_the_results():
    x = logits(SHAPE, BFLOAT16)
    entropy = cs.entropy(x, keepdims=True)
    assert (entropy.dtype, entropy.shape) == (np.float32, (37, 1))
    assert cs.entropy_backward(entropy, x, keepdims=True).dtype == BFLOAT16


def test_known_values(device):
    rows = np.full((5, 203), -np.inf, np.float32)
    rows[0], rows[1, 7], rows[2, :2], rows[4, :2] = 3, 1e30, np.log([0.25, 0.75]), (np.inf, 0)
    expected = [np.log(203), 0, -0.25 * np.log(0.25) - 0.75 * np.log(0.75), 0, np.nan]
    np.testing.assert_allclose(cs.entropy(rows, device=device), expected, rtol=1e-6)


@pytest.mark.parametrize("name", BOTH)
def test_a_confident_row_keeps_its_tiny_value(engine, name):
    x = logits(SHAPE, scale=1)
    x[:, 5] += np.linspace(10, 75, len(x), dtype=np.float32)
    result = engine.check(name, inputs_for(name, x))
    assert (result != 0).all()


@pytest.mark.parametrize("temperature", [1e-300, 1e-30, 1e30, 1e300])
def test_no_temperature_overflows(device, temperature):
    x = logits(SHAPE, scale=1e30 if temperature > 1 else 1e-30)
    x[0, :2] = 3e38, -3e38
    Engine(device).check("entropy", [x], temperature=temperature)


@on_cpu_drivers("name", cpu=["entropy_backward"], gpu=["entropy"])
@pytest.mark.parametrize("name", BOTH)
def test_a_bias_and_masks(engine, name):
    options = {"bias": coarse(203, seed=2), "mask": some_mask(SHAPE), "causal": "end"}
    options["lengths"] = some_lengths(37, 203)
    result = check_masked(engine, name, coarse(SHAPE), temperature=0.5, **options)
    assert not result[1].any()  # Its length is 0.


def test_the_gradient_is_the_slope():
    x, step = logits((3, 9), np.float64, scale=1), 1e-6 * np.eye(9)[:, None]
    slopes = (cs.entropy(x + step, temperature=0.7) - cs.entropy(x - step, temperature=0.7)) / 2e-6
    np.testing.assert_allclose(
        cs.entropy_backward(np.ones(3), x, temperature=0.7), slopes.T, atol=1e-8
    )


def test_the_gradient_in_place_and_added(device):
    inputs = inputs_for("entropy_backward", logits(SHAPE))
    Engine(device).check_in_place("entropy_backward", inputs)
    out = np.ones(SHAPE, np.float32)
    cs.entropy_backward(*inputs, accumulate=True, out=out, device=device)
    gradient, allowed = exact("entropy_backward", inputs)
    assert_within(out, gradient + 1, allowed + 1)


def test_a_dy_of_0_gives_0_in_a_row_of_nan(device):
    x = np.full(SHAPE, np.nan, np.float32)
    assert not cs.entropy_backward(np.zeros(37, np.float32), x, device=device).any()


def test_empty_rows_and_several_axes():
    assert cs.entropy(np.ones((3, 0))).tolist() == [0] * 3
    x = logits((3, 4, 5))
    assert_right("entropy", cs.entropy(x, (0, 2)), [x], (0, 2))
    with pytest.raises(TypeError, match="logits has dtype complex"):
        cs.entropy([1j])
