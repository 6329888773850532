"""Bad arguments are refused by name and value, before anything is written."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from engines import POISON
from numpy.exceptions import AxisError
from reference import logits

import clsoftmax as cs

BAD_OPTIONS = [
    ({"axis": 2}, AxisError, "axis 2"),
    ({"axis": (0, -3)}, AxisError, "axis -3"),
    ({"axis": (1, -1)}, ValueError, r"axis=\(1, -1\)"),
    ({"axis": 1.0}, TypeError, "axis.*1.0"),
    ({"axis": True}, TypeError, "axis.*True"),
    ({"axis": np.array([0, 1])}, TypeError, "axis.*array"),
    ({"temperature": 0}, ValueError, "temperature.* 0"),
    ({"temperature": -1.5}, ValueError, "temperature.*-1.5"),
    ({"temperature": np.inf}, ValueError, "temperature.*inf"),
    ({"temperature": np.nan}, ValueError, "temperature.*nan"),
    ({"temperature": 10**400}, ValueError, "temperature"),
    ({"temperature": "2"}, TypeError, "temperature.*'2'"),
    ({"temperature": None}, TypeError, "temperature.*None"),
    ({"temperature": 1j}, TypeError, "temperature.*1j"),
    ({"device": 99}, cs.DeviceError, "no device 99"),
    ({"device": 0.0}, TypeError, "device.*0.0"),
]


@pytest.mark.parametrize(("options", "error", "message"), BAD_OPTIONS, ids=repr)
def test_bad_options(device, options, error, message):
    x = cs.to_device(logits((2, 3)), device)
    with pytest.raises(error, match=message):
        cs.softmax(x, out=x, **{"device": device} | options)
    assert np.array_equal(cs.to_numpy(x), logits((2, 3)))


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (np.ones(2, complex), TypeError, "x has dtype complex128"),
        (np.array([1, None]), TypeError, "x has dtype object"),
        (None, TypeError, "x is None, not an array"),
        (["1", "2"], TypeError, "x has dtype <U1"),
        (np.ma.masked_less([1.0, 2.0], 2), TypeError, "numpy.ma.*mask="),
        ([np.ma.masked_less([1.0, 2.0], 2)], TypeError, "holds a numpy.ma.*mask="),
        (([[1.0], np.ma.array([2.0])],), TypeError, "holds a numpy.ma"),
        ([1.0, np.ma.masked], TypeError, "holds a numpy.ma"),
        (SimpleNamespace(toarray=list), TypeError, r"x is a types.SimpleNamespace.*x.toarray\(\)"),
        (SimpleNamespace(__dlpack__=0, __dlpack_device__=lambda: (10, 0)), TypeError, "on ROCm"),
        (SimpleNamespace(__dask_graph__=dict), TypeError, "x is a Dask"),
        ([[1, 2], [3]], ValueError, "x is not an array"),
    ],
)
def test_bad_inputs(x, error, message):
    with pytest.raises(error, match=message):
        cs.softmax(x)


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (np.full((3, 2), POISON, np.float32), ValueError, r"out has shape \(3, 2\).*\(2, 3\)"),
        (np.full((2, 3), POISON, np.float16), TypeError, "out has dtype float16.*float32"),
        (np.broadcast_to(np.float32(POISON), (2, 3)), ValueError, "out is read-only"),
        (
            np.lib.stride_tricks.as_strided(np.full(4, POISON, np.float32), (2, 3), (4, 4)),
            ValueError,
            "out overlaps itself",
        ),
        ([[POISON] * 3] * 2, TypeError, "out must be an array.*list"),
    ],
)
def test_bad_outputs(device, out, error, message):
    with pytest.raises(error, match=message):
        cs.softmax(logits((2, 3)), out=out, device=device)
    assert (np.asarray(out) == POISON).all()


def test_bad_gradients():
    x = logits((2, 3))
    with pytest.raises(ValueError, match=r"dy has shape \(3,\).*\(2, 3\)"):
        cs.softmax_backward(x[0], x)
    with pytest.raises(ValueError, match=r"dy has shape \(2,\).*\(2, 1\)"):
        cs.logsumexp_backward(x[:, 0], x, keepdims=True)
    with pytest.raises(ValueError, match="accumulate=True adds to out"):
        cs.log_softmax_backward(x, x, accumulate=True)


def test_numpy_scalars_are_good_options():
    x = logits((2, 3), np.float64)
    y = cs.softmax(x, np.int64(0), temperature=np.float32(2), device="numpy")
    assert np.array_equal(y, cs.softmax(x / 2, 0))
    assert cs.get_device(np.int64(0)) == cs.devices()[0]


@pytest.mark.parametrize("wrong", ["False", "no", None, 2, 1.0, [0]], ids=repr)
def test_a_flag_is_true_or_false(wrong):
    x, out, labels = logits((2, 3)), np.zeros((2, 3), np.float32), np.array([0, 1])
    calls = {
        "keepdims": [partial(cs.logsumexp, x)],
        "accumulate": [
            partial(cs.softmax_backward, x, x, out=out),
            partial(cs.segment_softmax_backward, x, x, [0, 3], out=out),
            partial(cs.normalize_backward, x, x, x[:, 0], batch_size=1, out=out),
            partial(cs.cross_entropy_backward, 1.0, x, labels, out=out),
            partial(cs.activate_backward, x, "relu", x=x, out=out),
        ],
    }
    for name, functions in calls.items():
        for function in functions:
            for right in True, 0, 1, np.True_, np.int64(0):
                function(**{name: right})
            with pytest.raises(TypeError, match=f"{name} must be True or False"):
                function(**{name: wrong})


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="x is not an array"):
        cs.softmax(endless)


def test_a_misspelt_activation_gets_the_nearest_name():
    with pytest.raises(ValueError, match=r"did you mean 'sigmoid'"):
        cs.activate([1.0], "Sigmiod")
