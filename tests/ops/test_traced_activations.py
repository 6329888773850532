"""Users' own activations: their values, their derived slopes, and what cannot be traced."""

import math
import pickle
from functools import partial

import numpy as np
import pytest
import torch
from activation_reference import exact_gradient, exact_value
from checks import run_activation_backward
from engines import poisoned
from numpy import inf, nan
from reference import BFLOAT16, assert_within, logits, widen
from thinning import cpu_kernels_only, on_cpu_drivers

import clsoftmax as cs

SIZE = 2**12


@cs.activation
def snake(x, a=1.0):
    return x + np.sin(a * x) ** 2 / a


def smooth(x, np=np, b=0.75):
    """Each step adds to the value and the slope, so that nothing cancels."""
    first = np.exp(x / 4) + np.expm1(x * b) + np.log(x + 9) + np.log1p(x * x * x + 9) + np.tanh(x)
    second = np.sqrt(x + 5) + (x + 5) ** b + 2**x + (x + 9) ** 5 / 1e4 - (x + 9) ** -2
    return first + second + 9 + np.sin(x / 4) - np.cos(x / 4 + 1) + x / (x + 9)


def kinked(x, np=np, b=0.75):
    chosen = np.where((x > b) & ~(x >= 1.5) | (x <= -1), 2 * x, -x) + np.where(x == 0, 5, x != 1)
    bounded = np.minimum(x, x * x) + 3 * np.maximum(x, -x / 2) + 7 * np.clip(x, -0.5, b)
    return chosen + bounded + 11 * abs(x - 1) + ((x < 0) ^ (x < 1)) * x


def by_pytorch(function, x, **parameters):
    x = torch.tensor(x.astype(np.float64), requires_grad=True)
    y = function(x, torch, **parameters)
    return y.detach().numpy(), torch.autograd.grad(y.sum(), x)[0].numpy()


@on_cpu_drivers("dtype", cpu=["float32", "float64"], gpu=["float32"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, BFLOAT16])
@pytest.mark.parametrize("function", [smooth, kinked])
def test_every_primitive_and_its_slope_are_pytorchs(engine, function, dtype, ran):
    x = (np.arange(SIZE) / 1024 - 2).astype(dtype)  # Every kink is among these.
    for b in 0.75, 1.25:
        activation, (y, slope) = cs.activation(function, b=b), by_pytorch(function, x, b=b)
        assert_within(engine.run(activation, [x], poisoned(SIZE, dtype)), y, 16 * np.abs(y))
        result = run_activation_backward(engine, activation, np.ones_like(x), "x", x)
        assert_within(result, slope, 32 * np.abs(slope))
    assert len({launch.source for launch in ran()}) <= 2  # A new value compiles nothing.


@cpu_kernels_only
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_special_value_leaves_its_neighbours_alone(engine, dtype):
    def formula(x):
        return np.abs(x) ** 1.5 + np.sin(x) + 2 * np.cos(x) + 3

    x = logits(SIZE, dtype, scale=1)
    x[::5] = np.resize([0, 1e7, inf, nan, -1e20, 1], len(x[::5]))
    with np.errstate(invalid="ignore"):
        expected = formula(widen(x))
    y = engine.run(cs.activation(formula), [x], poisoned(SIZE, dtype))
    assert_within(y, expected, 32 * (expected + 3))


@cpu_kernels_only
def test_a_formula_bends_and_overflows_alike_on_every_device(engine):
    formula = cs.activation(lambda x: np.where(x > 0.1, np.log1p(np.exp(x)), 0))
    y = engine.run(formula, [np.resize(np.float32([0.1, 90]), SIZE)], poisoned(SIZE, np.float32))
    assert y[:2].tolist() == [0, inf]


@cpu_kernels_only
def test_a_branch_that_is_not_taken_leaves_no_nan(engine):
    @cs.activation
    def guarded(x):
        outside = np.where(x > 0, np.sqrt(x), 0) + np.where(x > 1, np.log(x - 1), 0)
        inside = np.sqrt(np.where(x > 0, x, 0)) + np.exp(-1 / np.maximum(x - 8, 0))
        return outside + inside + np.where(x < -1e3, np.exp(-x), 0)

    x = np.resize(np.float32([-4, 0, 1, 4, 100, nan]), SIZE)
    slope = run_activation_backward(engine, guarded, np.ones_like(x), "x", x)
    at_100 = 0.1 + 1 / 99 + np.exp(-1 / 92) / 92**2
    np.testing.assert_allclose(slope[:6], [0, 0, 1, 0.5 + 1 / 3, at_100, nan], rtol=1e-6)


@on_cpu_drivers("dtype", cpu=["float32"], gpu=["bfloat16"])
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16])
def test_silu_written_out_survives_its_overflow(engine, dtype):
    silu = cs.activation(lambda x: x / (1 + np.exp(-x)))
    x, dy = np.append(logits(SIZE - 4, dtype, 9), np.array([-1e4, 1e4, -200, 0], dtype)), 3
    assert_within(engine.run(silu, [x], poisoned(SIZE, dtype)), *exact_value("silu", x))
    dx = run_activation_backward(engine, silu, np.full_like(x, dy), "x", x)
    gradient, allowed = exact_gradient("silu", dy, "x", x)
    assert_within(dx, gradient, allowed + 2 * np.minimum(np.abs(widen(x)), 99) * np.abs(gradient))


@cpu_kernels_only
def test_activations_within_a_formula(engine):
    @cs.activation
    def mixed(x, c=0.25):
        leaky = cs.activate(x, cs.activation("leaky", slope=c), bias=1)
        inner = cs.activation(snake, a=2 * c)(x) + cs.activate(x, "gelu") + cs.activate(x, "mish")
        return leaky + inner + cs.activate(np.log(x + 2), "relu")

    def theirs(x, _):
        f = torch.nn.functional
        inner = x + torch.sin(x / 2) ** 2 * 2 + f.gelu(x) + f.mish(x)
        return f.leaky_relu(x + 1, 0.25) + inner + torch.log(x + 2).relu()

    x = np.linspace(-3, 3, SIZE, dtype=np.float32)
    y, slope = by_pytorch(theirs, x)
    assert_within(engine.run(mixed, [x], poisoned(SIZE, x.dtype)), y, 16 * (1 + np.abs(y)))
    result = run_activation_backward(engine, mixed, np.ones_like(x), "x", x)
    assert_within(result, np.where(x < -2, nan, slope), 32 * (1 + np.abs(slope)))


def _in_place(x, a=3.0):
    same, b = x, a
    same *= 2
    b += 1
    return x * a + b


@pytest.mark.parametrize(
    "function",
    [
        _in_place,
        np.tanh,
        lambda x, a=2, b=3: x * ((a > 1) + (b > 1)),
        lambda x, high=inf: np.minimum(x, high),
        lambda x: 2,
        lambda x: x**0 + x**1 + (+x) ** 0.5 + np.square(x) + np.reciprocal(x) + x**17,
        lambda x: (x > 1) + (x > 2) + (x > 1) * (x < 3) * 1.0,
        lambda x: np.clip(x, None, 2) + np.clip(x, a_min=1, a_max=None) + np.fabs(x),
        lambda x, *, flag=True, scale=2: np.float32(0.5) * x * (scale if flag else 9) - np.array(1),
        lambda x: np.where(np.logical_not(np.logical_or(x < 1, x > 3)), -inf, nan),
        partial(lambda x, a: x * a, a=3),
    ],
)
def test_a_formula_means_what_it_does_in_numpy(function):
    x = np.array([0.5, 1.5, 2.5, 3.5])
    np.testing.assert_allclose(cs.activation(function)(x), function(x.copy()), rtol=1e-14)


def test_it_is_a_value():
    again = cs.activation(lambda t, a=0.4: [t * 9, t + np.sin(a * t) ** 2 / a][1])
    assert {again} == {cs.activation(snake, a=0.4)} != {snake}
    assert cs.activation(lambda x: x + 0.0) != cs.activation(lambda x: x + -0.0)
    assert repr(snake) == "activation(snake, a=1.0)"
    assert pickle.loads(pickle.dumps(again)) == again


def test_a_stored_activation_opens():
    stored = (
        b"ccopy_reg\n_reconstructor\n(cclsoftmax\nActivation\nc__builtin__\nobject\nNtR(d"
        b"V_formula\nVx; parameter 0; constant 2.0; multiply 2 0; leaky_value 3 1\ns"
        b"V_names\n(Va\ntsV_values\n(F0.25\ntsV_label\nVstored\nsb."
    )
    assert pickle.loads(stored)([-2, 3]).tolist() == [-1, 6]


def test_none_of_the_users_text_reaches_a_kernel(opencl_device, ran):
    def private_name(secret_x, secret_scale=2.0):
        return secret_x * secret_scale

    activation = cs.activation(private_name)
    assert activation(np.ones(SIZE, np.float32), device=opencl_device)[0] == 2
    for source in ran()[0].source, activation.source():
        assert "secret" not in source
        assert "private_name" not in source


def _assigns(x):
    x[x < 0] = 0
    return x


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x if x > 0 else 0, r"cannot branch.*np.where\(condition, a, b\)"),
        (lambda x, a=1: x if a else 0, "cannot branch on x or a parameter"),
        (lambda x: max(x, 0), "np.maximum"),
        (lambda x: 0 < x < 1, "& and |"),
        (lambda x: math.exp(x), r"write np.exp\(x\) for math.exp"),
        (lambda x: np.floor(x), "floor cannot be traced; an activation may use arithmetic"),
        (lambda x: x % 2, "remainder cannot be traced"),
        (lambda x: x & 1, "bitwise_and cannot be traced"),
        (lambda x: np.sum(x), "np.sum cannot be traced"),
        (lambda x: np.add.reduce(x), "np.add with reduce cannot be traced"),
        (lambda x: np.exp(x, where=x > 0), "np.exp with where cannot be traced"),
        (lambda x: x - x.max(), r"\.max cannot be traced"),
        (lambda x: np.asarray(x), "converting x to an array"),
        (lambda x: x * np.ones(3), "pass an array as bias="),
        (lambda x: x * 1j, "real numbers"),
        (lambda x: "x); evil(", "real numbers"),
        (lambda x: None, "must return one value"),
        (lambda x, a: x * a, "the parameter a of <lambda> needs a number as its default"),
        (lambda x: cs.activation("leaky", slope=x)(x), "slope of 'leaky' depends on x"),
        (lambda x, n=2: sum(x for _ in range(n)), "take a count from a variable outside"),
        (lambda x: x.clip(0, 1), "write np.clip"),
        (_assigns, "cannot index x"),
    ],
)
def test_what_cannot_be_traced(function, message):
    with pytest.raises(TypeError, match=message):
        cs.activation(function)


def test_other_refusals():
    def endless(x):
        while True:
            x = x * x

    with pytest.raises(ValueError, match="at most 1000 steps"):
        cs.activation(endless)
    with pytest.raises(TypeError, match=r"is a function; pass cs.activation\(function\)"):
        cs.activate([1], np.tanh)
    with pytest.raises(ValueError, match=r"activation\(snake, a=1.0\) needs x"):
        cs.activate_backward([1], snake, y=[1])
