"""Each activation and its slopes over their whole range, and the ways to call them."""

import pickle
from functools import cache, partial

import numpy as np
import pytest
from activation_reference import SLOPES_FROM_X, SLOPES_FROM_Y, VALUES, exact_gradient, exact_value
from checks import check_activation, run_activation_backward
from engines import POISON, poisoned
from numpy import inf, nan
from reference import BFLOAT16, FLOATS, assert_within, logits, widen
from thinning import cpu_kernels_only, on_cpu_drivers

import clsoftmax as cs
from clsoftmax._kernels.plan import thresholds

each_activation = pytest.mark.parametrize("name", VALUES)
SIZE = 2**16


@cache
def whole_range(dtype):
    """Every 16-bit value; or all magnitudes, the bends densely, and each kink's neighbours."""
    if dtype.itemsize == 2:
        return np.arange(SIZE).astype(np.uint16).view(dtype)
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    kinks = np.array([*range(15), 0.35, 0.175, 24, 30, 40, info.tiny, info.max], dtype)
    with np.errstate(over="ignore"):
        exact = [kinks, np.nextafter(kinks, inf), np.nextafter(kinks, -inf), [inf, nan]]
    any_size = 2 ** rng.uniform(np.log2(info.smallest_subnormal), info.maxexp - 0.01, 4000)
    bends = [rng.uniform(0, reach, 6000) for reach in (1, 5, 40, -1.2 * np.log(info.tiny))]
    positive = np.resize(np.concatenate([*exact, any_size, *bends]).astype(dtype), SIZE // 2)
    return np.concatenate([positive, -positive])


def cases(dtype, names):
    return [f"{name} {dtype}" for name in names.split()]


# Most activations have one text for all types, and float64 shows the most of it. The other cases
# reach the formulas for float32 and for 16 bits, and a GPU's own `exp` and `fmax`.
ON_A_CPU = [
    *cases("float64", " ".join(VALUES)),
    *cases("float32", "elu gelu gelu_tanh mish relu sigmoid silu softplus stair tanh"),
    *cases("float16", "gelu gelu_tanh tanh softplus"),
    *cases("bfloat16", "elu mish"),
]
AS_A_GPU = [
    *cases("float64", "gelu"),
    *cases("float32", "elu gelu_tanh mish relu tanh"),
    *cases("bfloat16", "elu gelu silu"),
]


@on_cpu_drivers("name dtype", cpu=ON_A_CPU, gpu=AS_A_GPU)
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@each_activation
def test_the_whole_range(engine, name, dtype):
    has_16_bit_formulas = name in SLOPES_FROM_X
    distinct = (np.float32, BFLOAT16) if has_16_bit_formulas else (np.float32,)
    if engine.label == "portable" and dtype not in distinct:
        pytest.skip("the formulas are those of the device's own kernels")
    x = whole_range(dtype)
    y = check_activation(engine, name, x)
    assert np.array_equal(np.isnan(y), np.isnan(x))

    # Other slopes from y are plain arithmetic, with one text for all types.
    from_y = not engine.on_a_cpu_driver or dtype == np.float64 or name in ("sigmoid", "softplus")
    dy = logits(SIZE, dtype, scale=1, seed=1)
    for source, at in [("x", x), ("y", y)][: 1 + (from_y and name in SLOPES_FROM_Y)]:
        dx = run_activation_backward(engine, name, dy, source, at)
        assert_within(dx, *exact_gradient(name, dy, source, at))
        assert np.array_equal(np.isnan(dx), np.isnan(x))


@each_activation
def test_gradients_are_numerical_derivatives(device, name):
    if not device.limits.float64:
        pytest.skip("the device has no float64")
    x, step = (np.arange(SIZE) - SIZE // 2 + 0.5) / 4096, 2.0**-17  # No kink is within a step.
    y, before, after = (cs.activate(x + shift, name, device=device) for shift in (0, -step, step))
    assert_within(y, *exact_value(name, x))  # Or zeros would pass, as their own derivative.
    for source in [{"x": x}, {"y": y}][: 1 + (name in SLOPES_FROM_Y)]:
        slope = cs.activate_backward(np.ones(SIZE), name, **source, device=device)
        np.testing.assert_allclose(slope, (after - before) / (2 * step), rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("tanh", 50, 1),
        ("elu", 100, 100),
        ("relu", -inf, 0),
        ("relu", nan, nan),
        ("gelu_tanh", 15, 15),
        ("gelu_tanh", -15, -0.0),
        ("tanh", -0.0, -0.0),
        ("silu", -inf, -0.0),
        ("stair", -1e-30, -1e-30),
    ],
)
def test_case(engine, name, x, expected):
    result = check_activation(engine, name, np.full(SIZE, x, np.float32))
    np.testing.assert_equal(result[0], np.float32(expected))  # It tells -0 from 0.


def test_a_gradient_is_nan_only_from_a_nan(engine):
    dy, x = (np.resize(np.float32(v), SIZE) for v in ([inf, inf, nan, 0], [-1, 1, -1, nan]))
    np.testing.assert_equal(
        run_activation_backward(engine, "relu", dy, "x", x)[:4], [0, inf, nan, nan]
    )


VIEWS = {
    "one value": lambda x: x[1, 2, 3, ...],
    "ragged": lambda x: x.reshape(-1)[3:-2],
    "padded rows": lambda x: x[:, :, :1001],
    "short rows": lambda x: x[:, ::2, :3],
    "transposed": lambda x: x.transpose(2, 0, 1),
    "reversed": lambda x: x[::-1, :, ::-3],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views(engine, view):
    x = view(logits((6, 7, 1100)))
    check_activation(engine, "elu", x, out=view(np.full((6, 7, 1100), POISON, np.float32)))
    check_activation(engine, "elu", x)


def test_lengths_around_a_chunk(engine):
    for chunk in 512, 1024, 2048, 16384:
        for excess in -1, 0, 1, 8:
            check_activation(engine, "elu", logits(3 * chunk + excess, BFLOAT16))


@on_cpu_drivers("dtype", gpu=["float32"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shift", [0, 1])
def test_results_that_a_cpu_streams_to_memory(engine, monkeypatch, dtype, shift):
    monkeypatch.setattr(thresholds, "MIN_STREAMED_BYTES", 0)
    x = logits(SIZE + 37, dtype)  # No other test has planned this length.
    check_activation(
        engine, "elu", x, out=np.full(len(x) + 9, POISON, dtype)[shift : shift + len(x)]
    )


def test_a_broadcast_gradient_accumulates(engine):
    x, dy = logits((5, 203)), np.broadcast_to(np.full(1, 3, np.float32), (5, 203))
    out = poisoned(x.shape, x.dtype)
    out[...] = before = logits(x.shape, seed=2)
    run_activation_backward(engine, "silu", dy, "x", x, out, accumulate=True)
    gradient, allowed = exact_gradient("silu", dy, "x", x)
    assert_within(out, gradient + widen(before), allowed + np.abs(before))


@pytest.mark.parametrize("on_device", [False, True])
def test_in_place(device, on_device):
    x, dy = logits(SIZE), logits(SIZE, scale=1, seed=1)
    y, delta, other, saved = (
        cs.to_device(a, device) if on_device else a.copy() for a in (x, dy, dy, x)
    )
    assert cs.activate_array(y, "LOGISTIC", device=device) is y
    assert_within(cs.to_numpy(y), *exact_value("sigmoid", x))
    assert cs.gradient_array(y, "Logistic", delta, device=device) is delta
    assert_within(cs.to_numpy(delta), *exact_gradient("sigmoid", dy, "y", cs.to_numpy(y)))
    assert cs.gradient_array(y, "swish", other, x=saved, device=device) is other
    assert_within(cs.to_numpy(other), *exact_gradient("silu", dy, "x", x))


def test_plain_python_and_empty_arrays(device):
    assert cs.activate([-2, 3], "relu", device=device).tolist() == [0, 3]
    assert cs.activate(0, "sigmoid", device=device) == 0.5
    assert cs.activate(np.empty((0, 3), np.float16), "relu", device=device).shape == (0, 3)


# Signs and zeros too, and bounds that no type holds exactly.
PARAMETERS = {
    "leaky": [{"slope": 0.3}, {"slope": 0}, {"slope": -0.5}],
    "elu": [{"alpha": 0.3}, {"alpha": 0}, {"alpha": -2}],
    "selu": [{"alpha": 2, "gamma": 0.75}, {"alpha": -1, "gamma": 0}],
    "celu": [{"alpha": 0.3}, {"alpha": -64}],
    "stanh": [{"a": -0.3, "b": 2.5}, {"a": 0, "b": 0}],
    "hardtan": [{"low": 0.1, "high": 0.7}, {"low": -inf, "high": 2}],
    "hardsigmoid": [{"slope": -0.25, "offset": 0.75}, {"slope": 0, "offset": 0.25}],
    "thresholded_relu": [{"threshold": 0.1}, {"threshold": -2}],
    "softplus": [{"beta": 0.3}, {"beta": -3}],
    "silu": [{"beta": 1.702}, {"beta": 0}, {"beta": -0.5}],
}
NEED_X = [
    ("leaky", {"slope": -0.5}),
    ("elu", {"alpha": -2}),
    ("selu", {"alpha": -1, "gamma": 0}),
    ("stanh", {"a": 0, "b": 0}),
    ("thresholded_relu", {"threshold": -2}),
]


@on_cpu_drivers(
    "name dtype",
    cpu=[*cases("float64", " ".join(PARAMETERS)), *cases("float32", "elu silu softplus")],
    gpu=[*cases("float32", "elu"), *cases("bfloat16", "celu silu")],
)
@pytest.mark.parametrize("dtype", [np.dtype(np.float32), np.dtype(np.float64), BFLOAT16], ids=str)
@pytest.mark.parametrize("name", PARAMETERS)
def test_parameters_over_the_whole_range(engine, name, dtype, ran):
    x, dy = whole_range(dtype), logits(SIZE, dtype, scale=1, seed=1)
    dy = np.where(np.abs(dy) < 1, np.ones_like(dy), dy)  # A slope that overflows stays infinite.
    real = np.float64 if dtype == np.float64 else np.float32
    for given in PARAMETERS[name]:
        activation = cs.activation(name, **given)
        rounded = {key: widen(real(value)) for key, value in given.items()}
        y = engine.run(activation, [x], poisoned(SIZE, dtype))
        assert_within(y, *exact_value(name, x, **rounded))
        dx = run_activation_backward(engine, activation, dy, "x", x)
        assert_within(dx, *exact_gradient(name, dy, "x", x, **rounded))

        if name == "silu" or (name, given) in NEED_X:
            with pytest.raises(ValueError, match=f"activation.'{name}', .* needs x"):
                cs.activate_backward(dy, activation, y=y)
        elif dtype == np.float64 or not engine.on_a_cpu_driver:
            if name == "hardtan":
                rounded = {key: widen(dtype.type(value)) for key, value in given.items()}
            dx = run_activation_backward(engine, activation, dy, "y", y)
            assert_within(dx, *exact_gradient(name, dy, "y", y, **rounded))
    launches = ran()
    assert len({each.source for each in launches}) <= 3  # A new value compiles nothing.
    assert launches or engine.device.backend == "numpy"


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_clamped_output_has_no_slope_though_its_bound_was_rounded(dtype):
    clamp, x = cs.activation("hardtanh", low=0.1, high=0.7), np.array([-1, 0.5, 2], dtype)
    assert cs.activate_backward(np.ones_like(x), clamp, y=clamp(x)).tolist() == [0, 1, 0]


@cpu_kernels_only
@pytest.mark.parametrize(
    ("name", "given"), [("stanh", {}), ("elu", {"alpha": 0.3}), ("celu", {"alpha": 0.3})]
)
def test_an_output_that_is_rounded_past_its_limit_has_no_slope(engine, name, given):
    activation, x = cs.activation(name, **given), np.full(SIZE, -50, BFLOAT16)
    assert not run_activation_backward(
        engine, activation, -x, "y", activation(x, device="numpy")
    ).any()


def test_an_activation_is_a_value():
    leaky = cs.activation("leaky", slope=0.2)
    assert repr(leaky) == "activation('leaky', slope=0.2)"
    assert len({leaky, cs.activation("LEAKY_RELU", slope=0.2), cs.activation(leaky)}) == 1
    assert cs.activation("leaky_relu") == cs.activation(leaky, slope=0.01) != leaky
    assert cs.activation("hardtanh", high=2) == cs.activation("hardtan", low=-1, high=2.0)
    assert pickle.loads(pickle.dumps(leaky)) == leaky


@pytest.mark.parametrize(
    ("name", "given", "error", "message"),
    [
        ("leaky", {"alpha": 1}, TypeError, r"no parameter 'alpha'; its parameters are \('slope',"),
        ("relu", {"slope": 1}, TypeError, "no parameter 'slope'; it has none"),
        ("leaky", {"slope": "0.1"}, TypeError, "slope must be a finite number"),
        ("leaky", {"slope": [0.1, 0.2]}, TypeError, "slope must be a finite number"),
        ("leaky", {"slope": nan}, ValueError, "slope must be a finite number"),
        ("elu", {"alpha": 1e39}, ValueError, "within float32's range"),
        ("softplus", {"beta": 0}, ValueError, "beta must be a number other than 0"),
        ("celu", {"alpha": 1e-50}, ValueError, "alpha must be a number other than 0"),
        ("hardtan", {"low": 2}, ValueError, "low=2.0 must not be above high=1.0"),
        ("leeky", {}, ValueError, "did you mean 'leaky'"),
    ],
)
def test_bad_parameters(name, given, error, message):
    with pytest.raises(error, match=message):
        cs.activation(name, **given)


BIASED = {
    "last axis": ((5, 3, 1040), (1040,)),
    "odd last axis": ((5, 3, 1001), (1001,)),
    "channels": ((5, 3, 20, 52), (3, 1, 1)),
    "small channels": ((5, 3, 7, 7), (3, 1, 1)),
    "one number": ((5, 3, 1040), ()),
}


@on_cpu_drivers(
    "case types",
    cpu=["last axis float32", "channels float32", "odd last axis mixed"],
    gpu=["odd last axis float32", "channels float32", "last axis mixed"],
)
@pytest.mark.parametrize("types", ["float32", "bfloat16", "mixed"])
@pytest.mark.parametrize("case", BIASED)
def test_a_bias(engine, case, types):
    dtype = np.float32 if types == "float32" else BFLOAT16
    x, dy = (logits(BIASED[case][0], dtype, seed=seed) for seed in (0, 1))
    bias = np.array(logits(BIASED[case][1], np.float32 if types == "mixed" else dtype, seed=2))
    total = x.astype(np.float32) + bias.astype(np.float32)
    y = engine.run_with(cs.activation("silu"), [x], poisoned(x.shape, dtype), bias=bias)
    assert_within(y, *exact_value("silu", total))
    backward = partial(cs.activate_backward, activation="silu")
    dx = engine.run_with(backward, [dy], poisoned(x.shape, dtype), x=x, bias=bias)
    assert_within(dx, *exact_gradient("silu", dy, "x", total))


def test_a_bias_in_place():
    x, bias, ones = np.float32([[-3, 1], [0, -4]]), [1, 2], np.ones((2, 2), np.float32)
    y = cs.activate_array(x.copy(), "relu", bias=bias)
    assert (y.dtype, y.tolist()) == (np.float32, [[0, 3], [1, 0]])
    for source in {}, {"x": x}:
        delta = cs.gradient_array(y, "relu", ones.copy(), **source, bias=bias)
        assert delta.tolist() == [[0, 1], [1, 0]]
    with pytest.raises(ValueError, match=r"bias has shape \(3,\), which does not broadcast"):
        cs.activate_array(x, "relu", bias=[1, 2, 3])
    assert x.tolist() == [[-3, 1], [0, -4]]


def test_every_name_is_tested():
    assert sorted(cs.ACTIVATIONS) == sorted(
        [*VALUES, "logistic", "swish", "hardtanh", "leaky_relu"]
    )


@pytest.mark.parametrize("name", ["relu7", "", "../kernel", None])
def test_an_unknown_name_is_refused_with_the_known_ones(name):
    x = logits(5)
    for call in partial(cs.activate_array, x, name), partial(cs.gradient_array, x, name, x):
        with pytest.raises(ValueError, match=f"activation={name!r}.*relu6.*mish"):
            call()
    assert np.array_equal(x, logits(5))


def test_bad_arguments():
    x = logits(5)
    for name in sorted(VALUES.keys() - SLOPES_FROM_Y.keys()):
        with pytest.raises(ValueError, match=f"'{name}' needs x"):
            cs.gradient_array(x, name, x)
    with pytest.raises(ValueError, match="needs its input x or its output y"):
        cs.activate_backward(x, "relu")
    with pytest.raises(ValueError, match=r"delta has shape \(5,\).*\(4,\)"):
        cs.gradient_array(x[1:], "relu", x)
    with pytest.raises(TypeError, match="x must be an array to write into, not list"):
        cs.activate_array([1.0], "relu")
    with pytest.raises(TypeError, match="x has dtype int32"):
        cs.activate_array(np.ones(3, np.int32), "relu")
    assert np.array_equal(x, logits(5))
