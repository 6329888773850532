"""Division by a signed sum: values, saved sums, gradients and unused batch slots."""

import numpy as np
import pytest
from checks import check_normalize, run_normalize
from engines import POISON
from numpy import inf, nan
from reference import BFLOAT16, assert_right, assert_within, exact, logits, widen
from test_accuracy import SHORT, WALKS, each_walk
from thinning import cpu_kernels_only, on_cpu_drivers

import clsoftmax as cs


@on_cpu_drivers("walk", gpu=["short"])
@each_walk
def test_float32(engine, walk):
    shape, axis = WALKS[walk]
    check_normalize(engine, logits(shape), axis)


@on_cpu_drivers("dtype", cpu=["float16", "float64"], gpu=["bfloat16"])
@pytest.mark.parametrize("dtype", [np.float16, BFLOAT16, np.float64])
def test_other_dtypes(engine, dtype):
    check_normalize(engine, (logits(SHORT) + 1).astype(dtype), -1)


def test_a_hundred_ones(engine):
    y, total = run_normalize(engine, np.ones(100, np.float32))
    assert (y == np.float32(0.01)).all()
    assert (total.shape, total) == ((), 100)


@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16], ids=str)
def test_the_division_is_ieees(engine, dtype):
    x = np.zeros(SHORT, dtype)
    starts = [[1, -1, 0], [0, 0, 0], [inf, 1, 0], [inf, -inf, 1], [nan, 1, 0], [-1, -3, 0]]
    starts += [[2.0**126, 2.0**126, 0], [2.0**-126, 3 * 2.0**-126, 0]]
    x[: len(starts), :3] = starts
    y, sums = (a[: len(starts)].astype(np.float64) for a in run_normalize(engine, x))
    np.testing.assert_equal(sums, [0, 0, inf, nan, nan, -4, 2.0**127, 2.0**-124])
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(y[:, :3], starts / sums[:, None])


@on_cpu_drivers("dtype", gpu=["bfloat16", "float32"])
@pytest.mark.parametrize("apart", [1, 16])
@pytest.mark.parametrize("dtype", [np.float16, BFLOAT16, np.float32], ids=str)
def test_a_sum_that_cancels(engine, dtype, apart):
    x = np.zeros(SHORT, dtype)
    x[:, : 3 * apart : apart] = [2048, 2.0**-14, -2048]
    assert (run_normalize(engine, x)[1] == 2.0**-14).all()


# A CPU's strategies start again where a sum is too large, so they matter most.
@on_cpu_drivers(
    "walk",
    cpu=[
        "many interleaved",
        "few vectors",
        "few vectors streaming",
        "one block",
        "kept",
        "kept streaming",
        "too long to keep",
        "too long to keep streaming",
        "long across",
        "bands",
        "sweeps",
    ],
    gpu=["slabs across", "packs across", "ragged", "exchange", "sweeps"],
)
def test_each_walk_with_sums_beyond_the_range(walk, ran):
    """Neighbouring rows, and the chunks of one row, need different scales."""
    x = np.abs(logits(walk.shape)) + 1
    rows = np.moveaxis(x, 1, -1)[(0,) * (x.ndim - 2)]
    rows[0] *= 1e37
    rows[1] *= 1e-37
    rows[2, -3:] = 3e38
    rows[3, :2] = 2.0**48, 2.0**47
    rows[4, :3] = 3e38, 3e38, -3e38
    rows[5] *= np.geomspace(1e-30, 1e37, rows.shape[1])
    y, sums = run_normalize(walk.engine, x, 1)
    assert ran()[0].strategy == walk.strategy
    assert_right("normalize", y, [x], 1)
    assert_within(sums, widen(x).sum(1), 2 * widen(x).sum(1))


@on_cpu_drivers(
    "dtype count", cpu=["float32 2", "float32 32768", "float64 2"], gpu=["float32 2", "bfloat16 2"]
)
@pytest.mark.parametrize(
    ("value", "count", "dtype"),
    [(3e38, 2, np.float32), (1e35, 2**15, np.float32), (3e38, 2, BFLOAT16), (1e308, 2, np.float64)],
)
def test_a_sum_that_overflows(engine, value, count, dtype):
    x = np.zeros((1, max(count, SHORT[1])), dtype)
    x[:, :count] = value
    y, sums = run_normalize(engine, x)
    assert (y == (x != 0) / count).all()
    assert sums == inf
    assert np.isnan(engine.call("normalize_backward", [y, y, sums])).all()


@cpu_kernels_only
def test_the_sums_of_float16_are_float32(engine):
    x, dy = (np.zeros((1, SHORT[1]), np.float16) for _ in range(2))
    x[0, :2], dy[0, 0] = 40000, 60000
    y, sums = run_normalize(engine, x)
    assert (sums.dtype, sums.tolist()) == (np.float32, [80000])
    dx = engine.call("normalize_backward", [dy, y, sums])
    assert dx[:, :2].tolist() == [[0.375, -0.375]]


def test_an_empty_axis_sums_to_zero(device):
    y, sums = cs.normalize(np.empty((3, 0), np.float32), device=device)
    assert (y.shape, sums.tolist()) == ((3, 0), [0, 0, 0])


@on_cpu_drivers("walk", cpu=["short"])
@pytest.mark.parametrize(
    ("walk", "used"), [("short", 0), ("short", 36), ("short", 37), ("across", 1)]
)
def test_unused_slots(engine, walk, used):
    shape, axis = WALKS[walk]
    x, dy = logits(shape), logits(shape, scale=1, seed=1)
    x[-1] = x[-1] if used == len(x) else inf
    y, sums = run_normalize(engine, x, axis, batch_size=used)
    dx = engine.call("normalize_backward", [dy, y, sums], axis, batch_size=used)
    assert np.isnan(y[used:]).all()
    assert np.isnan(dx[used:]).all()
    assert (sums[used:] == 0).all()
    if used:
        assert_right("normalize", y[:used], [x[:used]], axis)
        assert_right("normalize_backward", dx[:used], [dy[:used], y[:used], sums[:used]], axis)


def test_host_arrays_in_place(device):
    x = np.asfortranarray(logits(SHORT))
    y, sums = cs.normalize(x, batch_size=30, out=x, device=device)
    assert y is x
    assert_right("normalize", x[:30], [logits(SHORT)[:30]])
    assert np.isnan(x[30:]).all()
    np.testing.assert_allclose(sums, [*widen(logits(SHORT))[:30].sum(1), *[0] * 7], rtol=1e-6)


def test_the_gradient_is_a_numerical_derivative_and_accumulates():
    x, dy, step = logits((1, 5), np.float64) + 9, logits((1, 5), np.float64, seed=1), 2.0**-20

    def loss(shift):
        return (exact("normalize", [x + shift])[0] * dy).sum()

    slopes = [(loss(step * unit) - loss(-step * unit)) / (2 * step) for unit in np.eye(5)]
    dx = cs.normalize_backward(dy, *cs.normalize(x), accumulate=True, out=np.ones((1, 5)))
    np.testing.assert_allclose(dx[0] - 1, slopes, rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"batch_size": 3}, ValueError, "batch_size=3 must be from 0 to 2"),
        ({"batch_size": -1}, ValueError, "batch_size=-1"),
        ({"batch_size": 1.0}, TypeError, "batch_size.*1.0"),
        ({"batch_size": 1, "axis": 0}, ValueError, "batch_size=1 needs an axis 0"),
    ],
)
def test_bad_batch_sizes(options, error, message):
    x = np.full((2, 3), POISON)
    with pytest.raises(error, match=message):
        cs.normalize(x, out=x, **options)
    assert (x == POISON).all()


def test_sums_of_the_wrong_shape():
    x = logits((2, 3))
    with pytest.raises(ValueError, match=r"sums has shape \(3,\).*\(2,\)"):
        cs.normalize_backward(x, x, x[0])
