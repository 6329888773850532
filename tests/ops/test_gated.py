"""Gated activations, on separate arrays and on views of one."""

from functools import partial

import numpy as np
import pytest
from activation_reference import exact_gradient, exact_value
from engines import POISON, poisoned
from numpy import inf, nan
from reference import BFLOAT16, assert_within, logits, widen
from thinning import on_cpu_drivers

import clsoftmax as cs
from clsoftmax._core.views import HostView
from clsoftmax._host import routing

PARTS = {
    "apart": lambda a: (a[:3], a[3:]),
    "halves": lambda a: (a[:, :1040], a[:, 1040:]),
    "odd halves": lambda a: (a[:, :1001], a[:, 1001:2002]),
    "interleaved": lambda a: (a[:, ::2], a[:, 1::2]),
    "reversed pairs": lambda a: (a[:, 1::2], a[:, ::2]),
    "unaligned pairs": lambda a: (a[:, 1:-1:2], a[:, 2::2]),
}
SHAPE = 6, 2080
each_case = pytest.mark.parametrize(
    ("parts", "dtype"), [(parts, dtype) for parts in PARTS for dtype in (np.float32, BFLOAT16)]
)


def assert_gradients_right(dx, dup, dy, x, up, before=0):
    gradient, allowed = exact_gradient("silu", widen(dy) * widen(up), "x", x)
    assert_within(dx, gradient + before, allowed + abs(before))
    y, allowed = exact_value("silu", x)
    assert_within(dup, y * widen(dy) + before, allowed * np.abs(widen(dy)) + abs(before))


@on_cpu_drivers(
    "parts dtype",
    cpu=["halves float32", "interleaved bfloat16"],
    gpu=["halves bfloat16", "odd halves float32", "interleaved float32", "reversed pairs float32"],
)
@each_case
def test_values_and_gradients(engine, parts, dtype):
    x, up = PARTS[parts](logits(SHAPE, dtype))
    dy = logits(x.shape, dtype, seed=1)
    y = engine.run(partial(cs.activate_gated, activation="silu"), [x, up], poisoned(x.shape, dtype))
    exact, allowed = exact_value("silu", x)
    assert_within(y, exact * widen(up), allowed * np.abs(widen(up)))

    inputs = [engine.place(array)[1] for array in (dy, x, up)]
    gradients = cs.activate_gated_backward(*inputs, "silu", device=engine.device)
    assert_gradients_right(*map(cs.to_numpy, gradients), dy, x, up)


@on_cpu_drivers(
    "parts dtype",
    cpu=["halves float32"],
    gpu=[
        "halves bfloat16",
        "odd halves float32",
        "interleaved bfloat16",
        "reversed pairs float32",
        "unaligned pairs float32",
    ],
)
@each_case
def test_gradients_overwrite_the_one_array(engine, parts, dtype):
    both = logits(SHAPE, dtype)
    dy, whole = logits(PARTS[parts](both)[0].shape, dtype, seed=1), engine.place(both)[0]
    pair = [engine.laid_out(whole, v, v.ctypes.data - both.ctypes.data) for v in PARTS[parts](both)]
    arrays = cs.to_device(dy, engine.device), *pair
    dx, dup = cs.activate_gated_backward(*arrays, "silu", out=pair, device=engine.device)
    assert dx is pair[0]
    assert dup is pair[1]

    after = cs.to_numpy(whole).reshape(SHAPE).copy()
    assert_gradients_right(*PARTS[parts](after), dy, *PARTS[parts](both))
    for part in (*PARTS[parts](after), *PARTS[parts](both)):
        part[...] = POISON
    assert after.tobytes() == both.tobytes()


def test_gradients_accumulate_in_host_arrays_of_several_batches(device, monkeypatch):
    monkeypatch.setattr(routing, "WORKING_BYTES", 2**15)
    monkeypatch.setattr(routing, "NUMPY_BATCH_BYTES", 2**15)
    x, up = PARTS["halves"](logits(SHAPE))
    dy, pair = logits(x.shape, seed=1), PARTS["interleaved"](np.full(SHAPE, 2, np.float32))
    cs.activate_gated_backward(dy, x, up, "silu", accumulate=True, out=pair, device=device)
    assert_gradients_right(*pair, dy, x, up, before=2)


@pytest.mark.parametrize("parts", ["halves", "interleaved"])
def test_a_cpu_takes_views_of_a_host_array_where_they_lie(opencl_device, parts, monkeypatch):
    if opencl_device.kind != "cpu":
        pytest.skip("a GPU needs copies")
    before = logits((60, SHAPE[1]))
    both, dy = before.copy(), logits((60, 1040), seed=1)
    with monkeypatch.context() as patched:
        patched.delattr(HostView, "copied")
        pair = PARTS[parts](both[::-1])
        y = cs.activate_gated(*pair, "silu", device=opencl_device)
        cs.activate_gated_backward(dy, *pair, "silu", out=pair, device=opencl_device)
    x, up = PARTS[parts](before[::-1])
    exact, allowed = exact_value("silu", x)
    assert_within(y, exact * up, allowed * np.abs(up))
    assert_gradients_right(*pair, dy, x, up)

    both[...] = before  # An output that leaves gaps is written alone.
    cs.activate_gated(*pair, "silu", out=pair[0], device=opencl_device)
    assert np.array_equal(pair, [y, up])


def test_nan_comes_only_from_nan(device):
    x, up = (np.resize(np.float32(v), (3, 2080)) for v in ([-inf, inf, nan, 1], [inf, 0, 1, nan]))
    np.testing.assert_equal(
        cs.activate_gated(x, up, "silu", device=device)[0, :4], [0, 0, nan, nan]
    )
    dx, dup = cs.activate_gated_backward(np.zeros_like(x), x, up, "silu", device=device)
    np.testing.assert_equal([dx[0, :4], dup[0, :4]], [[0, 0, nan, nan], [0, 0, nan, 0]])


def test_bad_arguments(device):
    x, out, short, wide = (
        cs.to_device(a, device) for a in (logits(8), logits(8), logits(7), logits(8, np.float16))
    )
    backward = partial(cs.activate_gated_backward, x, x, x, "relu")
    for call, error, message in [
        (lambda: cs.activate_gated(x, short, "relu"), ValueError, r"up has shape \(7,\)"),
        (lambda: backward(out=out), TypeError, "out must be a pair"),
        (lambda: backward(out=(out, None)), TypeError, "out must be a pair"),
        (lambda: backward(out=(out, out)), ValueError, r"out\[0\] and out\[1\] overlap"),
        (lambda: backward(out=(out, short)), ValueError, r"out\[1\] has shape"),
        (lambda: backward(out=(out, wide)), TypeError, r"out\[1\] has dtype float16"),
        (lambda: backward(accumulate=True), ValueError, "out is None"),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert np.array_equal(cs.to_numpy(out), logits(8))
