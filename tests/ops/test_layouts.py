"""Ranks, axes, strides and offsets of arrays that are on a device."""

import ml_dtypes
import numpy as np
import pytest
from engines import GUARD, POISON
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reference import BACKWARD, BFLOAT16, FLOATS, FORWARD, assert_right, inputs_for, logits
from thinning import on_cpu_drivers

import clsoftmax as cs

VIEWS = {
    "offset": (lambda x: x.reshape(-1)[3:1003].reshape(5, 200), -1),
    "padded rows": (lambda x: x[:, :, :36], -1),
    "reversed": (lambda x: x[::-1, :, ::-1], -1),
    "transposed": (lambda x: x.T, 0),
    "broadcast": (lambda x: np.broadcast_to(x[0, :, :1], (7, 40)), -1),
    "axes apart": (lambda x: x, (0, -1)),
    "all axes": (lambda x: x, None),
    "no axes": (lambda x: x, ()),
}


@pytest.mark.parametrize(("view", "axis"), VIEWS.values(), ids=VIEWS)
def test_views(engine, view, axis):
    engine.check("softmax", [view(logits((6, 7, 40)))], axis)


@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16], ids=str)
def test_every_misalignment_that_input_and_output_share(engine, dtype):
    for start in range(1, 8):
        x = logits(1100, dtype)[start : start + 1000].reshape(5, 200)
        out = np.full(1100, POISON, dtype)[start : start + 1000].reshape(5, 200)
        engine.check("softmax", [x], out=out)


@pytest.mark.parametrize(
    ("name", "shape", "replaced"),
    [
        ("softmax", (37, 203), 0),
        ("log_softmax", (9, 70001), 0),
        ("softmax_backward", (37, 203), 0),
        ("log_softmax_backward", (37, 203), 1),
    ],
)
def test_in_place(engine, name, shape, replaced):
    inputs = inputs_for(name, logits(shape))
    arrays = [cs.to_device(array, engine.device) for array in inputs]
    getattr(cs, name)(*arrays, out=arrays[replaced], device=engine.device)
    assert_right(name, cs.to_numpy(arrays[replaced]), inputs)


def test_inputs_of_two_dtypes(engine):
    dy, y = inputs_for("softmax_backward", logits((5, 203), BFLOAT16))
    out = np.full(y.shape, POISON, np.float32)
    engine.check("softmax_backward", [dy.astype(np.float16), y], out=out)


@on_cpu_drivers("dtype", cpu=["bool", "int64"], gpu=["int8"])
@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.int64])
def test_integers_become_float64(engine, dtype):
    engine.require(np.float64)
    x = logits((5, 21)).astype(np.int64).astype(dtype)
    engine.check("softmax", [x], out=np.full(x.shape, POISON))


@st.composite
def strided_like(draw, array):
    """An equal array in some other order, with gaps, reversals and an offset."""
    order = draw(st.permutations(range(array.ndim)))
    steps = [draw(st.sampled_from([1, 1, 2, -1])) for _ in order]
    room = [array.shape[i] * abs(step) for i, step in zip(order, steps, strict=True)]
    start = GUARD + draw(st.integers(0, 3))
    base = np.full(start + int(np.prod(room)) + GUARD, POISON, array.dtype)
    picks = (*(slice(None, None, step) for step in steps), ...)
    view = base[start:-GUARD].reshape(room)[picks].transpose(np.argsort(order).tolist())
    view[...] = array
    return view


@st.composite
def with_special_values(draw, x):
    info = ml_dtypes.finfo(x.dtype)
    special = st.sampled_from([-np.inf, np.inf, np.nan, -0.0, info.max, info.min, info.tiny])
    for start in draw(st.lists(st.integers(0, x.size - 1), max_size=4)):
        x.reshape(-1)[start : start + draw(st.sampled_from([1, 3, 50]))] = draw(special)
    return x


@on_cpu_drivers("direction", cpu=["backward"], gpu=["forward"])
@pytest.mark.parametrize("direction", ["forward", "backward"])
@given(data=st.data())
@settings(
    max_examples=5,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
def test_any_layout(engine, direction, data):
    name = data.draw(st.sampled_from(FORWARD if direction == "forward" else BACKWARD))
    dtype = data.draw(st.sampled_from(FLOATS if engine.device.limits.float64 else FLOATS[:3]))
    shape = data.draw(st.lists(st.sampled_from([5, 1, 2, 19, 40]), min_size=2, max_size=4))
    axis = tuple(data.draw(st.sets(st.integers(0, len(shape) - 1), min_size=1, max_size=2)))

    inputs = inputs_for(name, data.draw(with_special_values(logits(shape, dtype))), axis)
    result_shape = np.empty(shape, bool).any(axis).shape if name == "logsumexp" else shape
    out = data.draw(strided_like(np.full(result_shape, POISON, dtype)))
    engine.check(name, [data.draw(strided_like(array)) for array in inputs], axis, out=out)
