"""NumPy arrays and array-likes, sent to each device and back."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from engines import POISON, poisoned
from leaks import assert_lets_go
from reference import BFLOAT16, FLOATS, assert_right, assert_within, exact, inputs_for, logits

import clsoftmax as cs

SHAPE = (37, 203)


def unaligned(x):
    moved = np.ndarray(x.shape, x.dtype, np.empty(x.nbytes + 1, np.uint8), offset=1)
    moved[...] = x
    return moved


def spaced(x):
    return np.repeat(x, 2, axis=1)[:, ::2]


FORMS = {
    "plain": np.copy,
    "fortran": np.asfortranarray,
    "spaced": spaced,
    "reversed": lambda x: x[::-1].copy()[::-1],
    "unaligned": unaligned,
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_the_dtype_is_kept_and_the_input_unchanged(device, dtype):
    if dtype == np.float64 and not device.limits.float64:
        pytest.skip("the device has no float64")
    x = logits(SHAPE, dtype)
    x.flags.writeable = False
    y = cs.softmax(x, device=device)
    assert (type(y), y.dtype, y.shape) == (np.ndarray, dtype, SHAPE)
    assert_right("softmax", y, [logits(SHAPE, dtype)])
    assert np.array_equal(x, logits(SHAPE, dtype))


@each_form
def test_input_and_output_in_any_form(device, form):
    x = logits(SHAPE)
    assert_right("softmax", cs.softmax(form(x), device=device), [x])
    out = form(poisoned(SHAPE, np.float32))
    assert cs.softmax(form(x), out=out, device=device) is out
    assert_right("softmax", out, [x])


@each_form
def test_in_place(device, form):
    x = form(logits(SHAPE))
    assert_right("softmax", cs.softmax(x, out=x, device=device), [logits(SHAPE)])


def test_the_gaps_of_a_strided_output_are_left_alone(device):
    whole = np.full((37, 406), POISON, np.float32)
    cs.softmax(logits(SHAPE), out=whole[:, ::2], device=device)
    assert (whole[:, 1::2] == POISON).all()


def test_an_output_that_overlaps_its_input(device):
    x = logits((38, 203))
    assert_right("softmax", cs.softmax(x[:-1], out=x[1:], device=device), [logits((38, 203))[:-1]])
    square = logits((203, 203))
    assert_right("softmax", cs.softmax(square, out=square.T, device=device), [logits((203, 203))])


@pytest.mark.parametrize("form", [np.copy, spaced])
def test_accumulate(device, form):
    inputs = inputs_for("softmax_backward", logits(SHAPE))
    out = form(np.full(SHAPE, 0.25, np.float32))
    cs.softmax_backward(*inputs, accumulate=True, out=out, device=device)
    gradient, allowed = exact("softmax_backward", inputs)
    assert_within(out, gradient + 0.25, allowed + 0.25)


def test_memory_maps(device, tmp_path):
    np.save(tmp_path / "x.npy", logits(SHAPE))
    out = np.lib.format.open_memmap(tmp_path / "y.npy", "w+", np.float32, SHAPE)
    cs.softmax(np.load(tmp_path / "x.npy", mmap_mode="r"), out=out, device=device)
    out.flush()
    assert_right("softmax", np.load(tmp_path / "y.npy"), [logits(SHAPE)])


@pytest.mark.parametrize("x", [[1, 2, 3], (1.0, 2.0, 3.0), np.array([True, False, True])], ids=str)
def test_lists_integers_and_booleans_become_float64(device, x):
    y = cs.softmax(x, device=device)
    assert y.dtype == (np.float64 if device.limits.float64 else np.float32)
    assert_right("softmax", y, [x])


def test_another_librarys_dlpack_array_gives_numpy(device):
    class Foreign:
        def __init__(self, data):
            self.__dlpack__, self.__dlpack_device__ = data.__dlpack__, data.__dlpack_device__

    y = cs.softmax(Foreign(logits(SHAPE)), device=device)
    assert type(y) is np.ndarray
    assert_right("softmax", y, [logits(SHAPE)])


def test_reduced_shapes(device):
    x = logits((3, 21, 37))
    for keepdims, shape in (False, (3, 37)), (True, (3, 1, 37)):
        y = cs.logsumexp(x, 1, keepdims=keepdims, device=device)
        assert y.shape == shape
        assert_right("logsumexp", y, [x], 1)
        dx = cs.logsumexp_backward(y, x, 1, keepdims=keepdims, device=device)
        assert_right("logsumexp_backward", dx, [y, x], 1)
    assert type(cs.logsumexp(x, None, device=device)) is np.float32


def test_a_python_number_takes_the_type_of_the_array(device):
    x = logits(203)
    dx = cs.logsumexp_backward(2.0, x, device=device)
    assert dx.dtype == np.float32
    assert_right("logsumexp_backward", dx, [2.0, x])


def test_a_lone_number_is_a_row_of_one(device):
    assert cs.softmax(np.float32(3), device=device) == 1
    assert cs.logsumexp(np.array(3, BFLOAT16), temperature=2, device=device) == 1.5


@pytest.mark.parametrize("shape", [(0,), (0, 5), (5, 0), (1, 0), (2, 0, 3), (3, 64, 0)], ids=str)
def test_empty_arrays(engine, shape):
    device, x = engine.device, np.empty(shape, np.float32)
    assert cs.softmax(x, device=device).shape == shape
    assert cs.to_numpy(cs.softmax(cs.to_device(x, device))).shape == shape
    for axis in 0, -1:
        expected = np.full(x.sum(axis).shape, -np.inf)
        for array in x, cs.to_device(x, device):
            assert np.array_equal(cs.to_numpy(cs.logsumexp(array, axis, device=device)), expected)


@pytest.mark.parametrize("dtype", [BFLOAT16, np.float32, np.int32], ids=str)
def test_to_device_and_back_is_a_copy(device, dtype):
    x = logits((4, 6), dtype).T
    there = cs.to_device(x, device)
    assert (there.shape, there.dtype) == (x.shape, x.dtype)
    x[...] = 0
    cs.synchronize(device)
    assert np.array_equal(cs.to_numpy(there), logits((4, 6), dtype).T)


def test_threads_may_call_at_once(device):
    inputs = [logits(SHAPE, seed=seed) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: cs.softmax(x, device=device), inputs))
    for x, y in zip(inputs, results, strict=True):
        assert_right("softmax", y, [x])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("axis", [0, 1])
def test_numpys_sums_do_not_drift_along_any_axis(dtype, axis):
    x = np.full((2**20, 2), -25.66 if dtype == np.float32 else -45.76, dtype)
    x[0] = 0  # Each later block of terms is less than half of this one's last place.
    x = np.ascontiguousarray(np.moveaxis(x, 0, axis))
    expected = exact("softmax", [x], axis)
    for _ in range(2):  # The second call takes a shorter path.
        assert_within(cs.softmax(x, axis, device="numpy"), *expected)


def test_arrays_are_freed_at_once(device):
    assert_lets_go(cs.softmax, SHAPE, device=device)
    assert_lets_go(lambda x: cs.softmax(x[:, ::-1], device=device), SHAPE)
    assert_lets_go(lambda x: cs.activate(x[:, :512], "relu", device=device), (128, 1024))
