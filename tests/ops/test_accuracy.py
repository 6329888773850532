"""Values and gradients against the reference, on every engine."""

import numpy as np
import pytest
from engines import poisoned
from reference import (
    BACKWARD,
    BFLOAT16,
    FLOATS,
    FORWARD,
    assert_within,
    exact,
    inputs_for,
    logits,
    widen,
    with_special_rows,
)
from thinning import on_cpu_drivers

# Each takes its own way through the kernels. Tests share them, since kernels are slow to build.
WALKS = {"short": ((37, 203), -1), "long": ((9, 70001), -1), "across": ((3, 21, 37), 1)}
SHORT = WALKS["short"][0]
ALL = FORWARD + BACKWARD
each_walk = pytest.mark.parametrize("walk", WALKS)

# tests/strategies has every strategy for each statistic, so here each function needs few.
ALL_SHORT = [f"{name} short" for name in ALL]
few_walks = on_cpu_drivers(
    "name walk",
    cpu=[
        *ALL_SHORT,
        *(f"{name} long" for name in ALL),
        "softmax across",
        "logsumexp across",
        "logsumexp_backward across",
    ],
    gpu=[
        *ALL_SHORT,
        "softmax long",
        "log_softmax long",
        "logsumexp long",
        "softmax across",
        "logsumexp_backward across",
    ],
)


@few_walks
@each_walk
@pytest.mark.parametrize("name", ALL)
def test_float32(engine, name, walk):
    shape, axis = WALKS[walk]
    for temperature in 1.0, 0.3, 7.0:
        inputs = inputs_for(name, logits(shape), axis, temperature)
        engine.check(name, inputs, axis, temperature=temperature)


@on_cpu_drivers(
    "name walk dtype",
    cpu=[
        "softmax short float16",
        "softmax short bfloat16",
        "softmax short float64",
        "softmax long bfloat16",
        "log_softmax short float64",
        "logsumexp short bfloat16",
        "softmax_backward short float16",
        "log_softmax_backward short float64",
        "logsumexp_backward short bfloat16",
    ],
    gpu=[
        "softmax short float16",
        "softmax short float64",
        "log_softmax short float16",
        "logsumexp short bfloat16",
        "softmax_backward short float64",
        "log_softmax_backward short bfloat16",
    ],
)
@pytest.mark.parametrize("dtype", [d for d in FLOATS if d != np.float32], ids=str)
@pytest.mark.parametrize(
    ("name", "walk"),
    [(name, "short") for name in ALL] + [("softmax", "long"), ("log_softmax", "across")],
)
def test_other_dtypes(engine, name, walk, dtype):
    shape, axis = WALKS[walk]
    inputs = inputs_for(name, logits(shape, dtype), axis, 0.8)
    engine.check(name, inputs, axis, temperature=0.8)


@few_walks
@each_walk
@pytest.mark.parametrize("name", ALL)
def test_special_values_stay_in_their_rows(engine, name, walk):
    shape, axis = WALKS[walk]
    x = with_special_rows(shape, axis, np.float32)
    result = engine.check(name, inputs_for(name, x, axis), axis)
    if name == "softmax":
        assert not result[np.isneginf(x) & ~np.isnan(result)].any()


@on_cpu_drivers(
    "name dtype",
    cpu=[
        "softmax float16",
        "softmax bfloat16",
        "softmax float64",
        "log_softmax float64",
        "logsumexp bfloat16",
    ],
    gpu=["softmax float16", "softmax float64", "log_softmax float16", "logsumexp bfloat16"],
)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", FORWARD)
def test_special_values_in_every_dtype(engine, name, dtype):
    engine.check(name, [with_special_rows(SHORT, -1, dtype)])


@on_cpu_drivers(
    "name dtype",
    cpu=[
        "softmax float32",
        "log_softmax float32",
        "logsumexp float32",
        "logsumexp_backward float32",
        "softmax float64",
        "log_softmax float64",
    ],
    gpu=[
        "softmax float32",
        "log_softmax float32",
        "logsumexp float32",
        "logsumexp_backward float32",
        "softmax float64",
    ],
)
@pytest.mark.parametrize(("dtype", "lowest"), [(np.float32, -110), (np.float64, -750)])
@pytest.mark.parametrize("name", [*FORWARD, "logsumexp_backward"])
def test_the_whole_range_of_the_exponential(engine, name, dtype, lowest):
    x = np.full((2000, SHORT[1]), -np.inf, dtype)
    x[:, 7], x[:, 150] = 0, np.linspace(lowest, 0, len(x))
    engine.check(name, inputs_for(name, x))


@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16], ids=str)
def test_subnormal_weights_add_up(engine, dtype):
    x = np.full(SHORT, -89, dtype)
    x[:, 0] = 0
    assert (engine.check("logsumexp", [x]) > 4e-37).all()


@pytest.mark.parametrize("name", FORWARD)
def test_errors_do_not_grow_with_the_length(engine, name):
    x = np.zeros((3, 1_000_001), np.float32)
    x[0] = np.linspace(0, 1, x.shape[1])  # The maximum moves at every step.
    x[1, 1:] = -16.7  # Each weight alone is lost beside the first.
    x[2, 1:] = -0.1  # Every addition rounds the same way.
    engine.check(name, [x])


def test_gradients_survive_a_sum_that_cancels(engine):
    dy = logits((9, 70001), scale=1)
    dy[:, 0] = 0
    dy -= dy.mean(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
    y = np.full_like(dy, -30)
    y[:, 0] = 0
    engine.check("log_softmax_backward", [dy, y])


def test_an_infinite_gradient_stays_infinite(engine):
    dy, y = inputs_for("log_softmax_backward", logits(SHORT))
    dy[0, 3] = np.inf
    assert engine.check("log_softmax_backward", [dy, y])[0, 0] == -np.inf


@on_cpu_drivers(
    "name dtype",
    cpu=[*(f"{name} float32" for name in ALL), "log_softmax float64"],
    gpu=["logsumexp float32", "softmax float64"],
)
@pytest.mark.parametrize(
    ("name", "dtype"), [(name, np.float32) for name in ALL] + [(n, np.float64) for n in FORWARD]
)
def test_no_temperature_overflows(engine, name, dtype):
    info = np.finfo(dtype)
    x = logits(SHORT, dtype)
    x[0, :3] = info.max, info.min, -np.inf
    x[1] = info.min
    x[2] = np.arange(SHORT[1]) * info.eps * info.tiny + info.tiny
    x[3] *= info.max / 32
    x[4] = 0
    if name in BACKWARD:  # Dividing by the temperature magnifies what was flushed before.
        x = logits(SHORT, dtype)
    for temperature in 5e-324, 1e-300, 1e-44, 1e-38, 1e-18, 1, 4, 1e18, 1e38, 1e60, 1.7e308:
        engine.check(name, inputs_for(name, x, -1, temperature), temperature=temperature)


@on_cpu_drivers("name", cpu=["softmax_backward", "logsumexp_backward"], gpu=["softmax_backward"])
@pytest.mark.parametrize(
    ("name", "walk", "dtype"),
    [
        ("softmax_backward", "short", BFLOAT16),
        ("log_softmax_backward", "long", np.float32),
        ("logsumexp_backward", "across", np.float32),
        ("logsumexp_backward", "long", np.float32),  # Its terms must not wait in `out`.
    ],
)
def test_accumulate_adds_to_out(engine, name, walk, dtype):
    shape, axis = WALKS[walk]
    inputs = inputs_for(name, logits(shape, dtype), axis)
    out = poisoned(shape, dtype)
    out[...] = before = logits(shape, dtype, scale=0.01, seed=2)
    engine.call(name, inputs, axis, out=out, accumulate=True)
    gradient, allowed = exact(name, inputs, axis)
    assert_within(out, gradient + widen(before), allowed + np.abs(widen(before)))


@pytest.mark.parametrize("name", FORWARD)
def test_the_reference_gradients_are_derivatives(name):
    x, step, temperature = logits((1, 5), np.float64, scale=1), 2.0**-20, 0.7
    inputs = inputs_for(f"{name}_backward", x, -1, temperature)

    def loss(shift):
        return (exact(name, [x + shift], -1, temperature)[0] * inputs[0]).sum()

    slopes = [(loss(step * unit) - loss(-step * unit)) / (2 * step) for unit in np.eye(5)]
    gradient = exact(f"{name}_backward", inputs, -1, temperature)[0]
    np.testing.assert_allclose(gradient[0], slopes, rtol=1e-6)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", ALL)
def test_the_reference_refuses_a_result_that_is_slightly_off(name, dtype):
    expected, allowed = exact(name, inputs_for(name, logits((4, 50), dtype)))
    off = {2: 2**-5, 4: 2**-15, 8: 2**-44}[dtype.itemsize]
    for factor in 0, 1 + off, np.nan:
        with pytest.raises(AssertionError):
            assert_within((expected * factor).astype(np.float64).astype(dtype), expected, allowed)
