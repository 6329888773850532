"""bias, mask, causal and lengths."""

import mmap
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from checks import check_masked, some_lengths, some_mask
from engines import POISON, poisoned
from masked_reference import assert_masked_right, coarse, exact_masked, kept, masked_inputs
from reference import (
    BACKWARD,
    BFLOAT16,
    FORWARD,
    assert_within,
    logits,
    temperatures_for,
    with_special_rows,
)
from thinning import cpu_kernels_only, on_cpu_drivers

import clsoftmax as cs

SHAPE = (2, 3, 7, 304)


def everything(dtype=np.float32):
    return {
        "temperature": 0.5,
        "bias": coarse((3, 1, SHAPE[-1]), dtype, seed=2),
        "mask": some_mask((2, 1, *SHAPE[2:])),
        "causal": "lengths",
        "lengths": np.array([[[SHAPE[-1]]], [[150]]]),
    }


@on_cpu_drivers(
    "name",
    cpu=["softmax", "logsumexp", "softmax_backward", "logsumexp_backward"],
    gpu=["softmax", "log_softmax", "log_softmax_backward"],
)
@pytest.mark.parametrize("name", FORWARD + BACKWARD)
def test_all_options_at_once(engine, name):
    check_masked(engine, name, coarse(SHAPE), **everything())


@on_cpu_drivers("option", cpu=["bias", "causal"], gpu=["mask", "causal", "lengths"])
@pytest.mark.parametrize("option", ["bias", "mask", "causal", "lengths"])
def test_each_option_alone(engine, option):
    check_masked(
        engine, "softmax", coarse(SHAPE), temperature=0.5, **{option: everything()[option]}
    )


@on_cpu_drivers("dtype", cpu=["float64"], gpu=["float16", "bfloat16"])
@pytest.mark.parametrize(
    ("dtype", "bias_dtype"),
    [(np.float16, np.float32), (BFLOAT16, BFLOAT16), (np.float64, np.float16)],
    ids=["float16", "bfloat16", "float64"],
)
def test_other_dtypes(engine, dtype, bias_dtype):
    check_masked(engine, "softmax", coarse(SHAPE, dtype), **everything(bias_dtype))


def test_integer_logits(engine):
    x, options = logits((9, 67), np.int8), {"causal": True, "mask": some_mask(67)}
    y = engine.run_with(cs.softmax, [x], poisoned(x.shape, np.float64), **options)
    assert_masked_right("softmax", y, [x], **options)


each_temperature = pytest.mark.parametrize("temperatures", ["one", "many"])


# One kernel shows that a strategy finds both a row's bounds and its other inputs.
@on_cpu_drivers("temperatures", both=["many"])
@each_temperature
def test_each_walk_with_lengths(walk, temperatures, ran):
    shape, engine = walk.shape, walk.engine
    lengths = some_lengths(shape[:1] + shape[2:], shape[1])
    temperature = temperatures_for(shape, 1) if temperatures == "many" else 1.0
    for x in logits(shape), with_special_rows(shape, 1, np.float32):
        apart = check_masked(engine, "log_softmax", x, 1, lengths=lengths, temperature=temperature)
        assert ran()[0].strategy == walk.strategy
        in_place, placed = cs.to_device(x, engine.device), cs.to_device(lengths, engine.device)
        cs.log_softmax(in_place, 1, lengths=placed, temperature=temperature, out=in_place)
        assert np.array_equal(cs.to_numpy(in_place), apart, equal_nan=True)


@on_cpu_drivers(
    "walk temperatures",
    cpu=[
        "short many",
        "many interleaved many",
        "few vectors many",
        "kept streaming many",
        "too long to keep streaming many",
        "long across many",
        "bands many",
    ],
    gpu=["slabs many", "packs across many", "ragged many", "exchange across many"],
)
@each_temperature
def test_each_walk_with_a_bias_and_masks(walk, temperatures):
    shape = walk.shape
    options = {"bias": coarse(shape, seed=2), "mask": some_mask(shape), "causal": len(shape) == 2}
    temperature = temperatures_for(shape, 1) if temperatures == "many" else 2.0
    check_masked(walk.engine, "softmax", coarse(shape), 1, temperature=temperature, **options)


@on_cpu_drivers("rows columns", gpu=["9 3", "300 300"])
@pytest.mark.parametrize(("rows", "columns"), [(5, 5), (3, 9), (9, 3), (300, 300)])
def test_causal_rows_end_on_the_last_diagonal(engine, rows, columns):
    y = check_masked(engine, "softmax", np.zeros((2, rows, columns), np.float32), causal=True)
    counts = np.clip(np.arange(rows) + 1 + columns - rows, 0, None)
    assert np.array_equal(np.count_nonzero(y[1], axis=1), counts)


@cpu_kernels_only
def test_a_query_in_a_padded_cache_sees_no_later_token(engine):
    x, lengths = np.zeros((1, 2, 5), np.float32), np.array([[3]])
    halves, thirds = [0.5, 0.5, 0, 0, 0], [1 / 3] * 3 + [0, 0]
    for causal, expected in ("lengths", [halves, thirds]), ("end", [thirds, thirds]):
        y = check_masked(engine, "softmax", x, causal=causal, lengths=lengths)
        np.testing.assert_allclose(y[0], expected, rtol=1e-6)
    check_masked(engine, "softmax", x, causal="lengths")


@pytest.mark.parametrize("name", FORWARD + BACKWARD)
def test_causal_true_is_refused_where_it_is_ambiguous(name):
    x = np.zeros((2, 3, 5), np.float32)
    inputs = masked_inputs(name, x)
    for lengths in [[3], [4]], 3, np.broadcast_to([[3], [4]], (2, 3)):
        with pytest.raises(ValueError, match=r'ambiguous.*causal="lengths".*causal="end"'):
            getattr(cs, name)(*inputs, causal=True, lengths=lengths)


@pytest.mark.parametrize(
    ("queries", "lengths"), [(1, [[3]]), (5, [[3]]), (7, [[3]]), (3, [[1, 5, 2]])]
)
def test_causal_true_means_the_end_elsewhere(queries, lengths):
    x, options = logits((1, queries, 5)), {"causal": True, "lengths": lengths}
    assert_masked_right("softmax", cs.softmax(x, **options), [x], **options)


# Strategies see only the valid length. These step from row to row, and the lag must follow.
@on_cpu_drivers("walk", cpu=["few interleaved", "many interleaved"], gpu=["packs across"])
def test_each_walk_lines_queries_up_with_lengths(walk):
    """The queries of a transposed array are neighbours in memory."""
    x = np.moveaxis(coarse(walk.shape), 1, -1)
    lengths = some_lengths((*x.shape[:-2], 1), x.shape[-1]) // 2 + 3
    inputs = [np.moveaxis(np.ascontiguousarray(np.moveaxis(x, -1, 1)), 1, -1)]
    out = np.moveaxis(poisoned(walk.shape, x.dtype), 1, -1)
    walk.engine.run_with(cs.softmax, inputs, out, causal="lengths", lengths=lengths)
    assert_masked_right("softmax", out, inputs, causal="lengths", lengths=lengths)


@pytest.mark.parametrize(
    ("shape", "lengths", "axis"),
    [((3, 3, 5), (3,), -1), ((3, 3, 7, 5), (3, 1), -1), ((3, 5, 3), (3,), 1)],
)
def test_lengths_that_fit_from_either_end_are_refused(shape, lengths, axis):
    with pytest.raises(ValueError, match=r"lengths has shape.*either end.*reshape"):
        cs.softmax(np.zeros(shape), axis, lengths=np.ones(lengths, int))


def test_lengths_that_fit_one_way_are_taken():
    x = logits((2, 3, 5))
    for lengths in [1, 2, 3], [[1], [2]], [2]:
        assert_masked_right("softmax", cs.softmax(x, lengths=lengths), [x], lengths=lengths)


@cpu_kernels_only
def test_special_values_count_only_where_they_are_kept(engine):
    inf, nan = np.inf, np.nan
    x = np.array([[1, 1, nan], [-inf, -inf, 1], [inf, 1, 1], [nan, 1, 1], [nan, inf, 1]], "f")
    mask = np.array([[True, True, False]] * 4 + [[False] * 3])
    expected = {
        cs.softmax: [[0.5, 0.5, 0], *[[nan, nan, 0]] * 3, [0, 0, 0]],
        cs.log_softmax: [[-np.log(2)] * 2 + [-inf], *[[nan, nan, -inf]] * 3, [-inf] * 3],
        cs.logsumexp: [1 + np.log(2), -inf, inf, nan, -inf],
    }
    for function, values in expected.items():
        out = engine.run_with(function, [x], poisoned(np.shape(values), x.dtype), mask=mask)
        np.testing.assert_allclose(out, values, rtol=1e-6)


@cpu_kernels_only
def test_a_bias_rounds_once_and_takes_any_temperature(engine):
    x, bias = logits((4, 304)), logits(304, seed=1)
    bias[::3] = -np.inf
    for scale, temperature in (1, 0.7), (1e-30, 0.7e-30):
        inputs, options = [x * np.float32(scale)], {"temperature": temperature, "bias": bias}
        y = engine.run_with(cs.softmax, inputs, poisoned(x.shape, x.dtype), **options)
        expected, allowed = exact_masked("softmax", inputs, **options)
        assert_within(y, expected, allowed + 4 * np.abs(x / 0.7).max() * expected)


def test_operands_that_repeat_along_the_axis_or_are_strided(engine):
    x = coarse((6, 40, 5))
    bias, mask = coarse((6, 1, 5), seed=2), some_mask((5, 80)).T[::-2]
    check_masked(
        engine, "softmax", x, 1, bias=bias, mask=mask, lengths=np.arange(10, dtype="u1")[::2]
    )
    check_masked(engine, "softmax", x, (0, 2), bias=bias, mask=mask)


@on_cpu_drivers("name walk", both=["logsumexp_backward along", "logsumexp_backward across"])
@pytest.mark.parametrize("walk", ["along", "across"])
@pytest.mark.parametrize("name", ["logsumexp", "logsumexp_backward"])
def test_operands_that_repeat_over_adjacent_values_keep_wide_accesses(engine, name, walk, ran):
    shape = {"along": (9, 1001), "across": (2, 21, 264)}[walk]
    repeating = (*shape[:-1], 1)
    options = {"bias": coarse(repeating, seed=2), "mask": some_mask(repeating)}
    check_masked(engine, name, coarse(shape), 1, temperature=2.0, **options)
    assert not any("#define WIDTH 1\n" in launch.source for launch in ran())


@cpu_kernels_only
def test_lengths_and_causal_count_along_the_whole_axis_of_groups(engine):
    options = everything() | {"groups": 4}
    check_masked(engine, "softmax", coarse(SHAPE), **options)
    check_masked(
        engine, "softmax", coarse((12, 5)), 0, groups=3, lengths=np.array([12, 0, 5, 8, 3])
    )


def test_accumulating_leaves_removed_positions_alone(engine):
    options = {"lengths": some_lengths(9, 304), "mask": some_mask(304)}
    inputs = masked_inputs("softmax_backward", logits((9, 304)), **options)
    out = poisoned((9, 304), np.float32)
    out[...] = before = logits(out.shape, scale=0.01, seed=3)
    engine.run_with(cs.softmax_backward, inputs, out, accumulate=True, **options)
    expected, allowed = exact_masked("softmax_backward", inputs, **options)
    assert_within(out, expected + before, allowed + np.abs(expected + before))
    removed = ~kept(out.shape, **options)
    assert np.array_equal(out[removed], before[removed])


@cpu_kernels_only
def test_lengths_on_a_device_are_clamped(engine):
    if engine.device.backend == "numpy":
        pytest.skip("lengths on the host are checked")
    x, lengths = logits((4, 304)), np.array([-1, 305, 2**62, -(2**63)])
    for causal in False, "lengths":
        y = engine.run_with(
            cs.softmax, [x], poisoned(x.shape, x.dtype), causal=causal, lengths=lengths
        )
        assert_masked_right("softmax", y, [x], causal=causal, lengths=[0, 304, 304, 0])


@cpu_kernels_only
def test_host_arrays_lists_and_numbers(engine):
    x, options = coarse(SHAPE), everything()
    for _ in range(2):  # The second is prepared already.
        assert_masked_right(
            "softmax", cs.softmax(x, **options, device=engine.device), [x], **options
        )
    options |= {"lengths": [[[304]], [[150]]], "bias": 0.5, "mask": some_mask(304).tolist()}
    y = cs.softmax(cs.to_device(x, engine.device), **options, device=engine.device)
    assert y.dtype == np.float32
    assert_masked_right("softmax", cs.to_numpy(y), [x], **options)


def test_a_float64_bias_is_not_narrowed():
    x = np.zeros(2, np.float32)
    assert cs.softmax(x, bias=np.array([0, 1e-12]))[1] - 0.5 == pytest.approx(2.5e-13, rel=1e-2)
    for bias in np.zeros(1), np.broadcast_to(1.0, 2):
        assert cs.softmax(x, bias=bias).dtype == np.float64
    with pytest.raises(TypeError, match="the result is float64, as bias is"):
        cs.softmax(x, bias=np.zeros(2), out=x)
    assert cs.softmax(x, bias=[0, 1e-12]).dtype == np.float32
    assert cs.softmax(x.astype(np.float16), bias=x).dtype == np.float16


def test_empty_arrays(device):
    rows = np.zeros((2, 0), np.float32)
    options = {"mask": np.ones(0, bool), "lengths": 0, "causal": True, "device": device}
    assert cs.softmax(rows, **options).shape == (2, 0)
    assert cs.logsumexp(rows, **options).tolist() == [-np.inf] * 2
    assert cs.softmax(rows.T, lengths=[], device=device).shape == (0, 2)


def test_broadcast_operands_are_not_expanded(opencl_device):
    x = coarse((512, 8, 304))
    mask, bias = some_mask(304), coarse((8, 304), seed=2)
    options = {"mask": np.broadcast_to(mask, x.shape), "bias": bias, "causal": True}
    out = cs.softmax(x, **options, device=opencl_device)
    tracemalloc.start()
    cs.softmax(x, **options, out=out, device=opencl_device)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.size / 10
    assert_masked_right("softmax", out, [x], **options)


FENCED = """
import ctypes, mmap, sys
import numpy as np
from engines import ENGINES
import clsoftmax as cs, pyopencl as cl, pyopencl.array

page = mmap.PAGESIZE
x = np.frombuffer(mmap.mmap(-1, 32 * page), np.float32).reshape(4, -1)
for row in x:
    assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(row.ctypes.data + page), 7 * page, 0)
kept = page // 4
for engine in ENGINES:
    if engine.device.index == int(sys.argv[1]):
        with engine.disguised():
            queue = cs.to_device([0.0], engine.device).queue
            fenced = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=x)
            placed = cl.array.Array(queue, x.shape, x.dtype, data=fenced)
            print(cs.softmax(placed, lengths=kept).get()[:, :kept].sum())
"""


@pytest.mark.skipif(not hasattr(mmap, "PROT_READ"), reason="there is no mprotect")
def test_removed_positions_are_not_read(opencl_device):
    if opencl_device.kind != "cpu":
        pytest.skip("only a CPU works on host memory where it lies")
    command = [sys.executable, "-c", FENCED, str(opencl_device.index)]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[1] / "support", capture_output=True, text=True
    )
    assert done.stdout.split() == ["4.0", "4.0"], done.stderr


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"mask": np.ones((3, 5), bool)}, ValueError, r"mask has shape \(3, 5\).*\(3, 4\)"),
        ({"bias": np.ones((2, 3, 4), "f")}, ValueError, r"bias has shape \(2, 3, 4\)"),
        ({"lengths": [1, 2, 3, 4]}, ValueError, r"lengths has shape \(4,\).*\(3,\)"),
        ({"lengths": np.ones((3, 4), int)}, ValueError, "lengths has shape"),
        ({"mask": np.ones(4, "f")}, TypeError, "mask has dtype float32.*bias="),
        ({"mask": [1, 0, 1, 1]}, TypeError, "mask has dtype int64.*mask != 0$"),
        ({"causal": "start"}, ValueError, 'causal must be.*"lengths"'),
        ({"bias": np.ones(4, bool)}, TypeError, "bias has dtype bool.*mask="),
        ({"lengths": [1.0, 2.0, 3.0]}, TypeError, "lengths has dtype float64"),
        ({"lengths": [1, 5, 3]}, ValueError, "lengths holds 5, but must be from 0 to 4"),
        ({"lengths": -1}, ValueError, "lengths holds -1"),
        ({"lengths": 1, "axis": None}, ValueError, "lengths needs exactly one axis"),
        ({"causal": True, "axis": 0}, ValueError, "causal=True needs the last"),
        ({"causal": np.ones(4, bool)}, TypeError, "causal must be True or False"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(device, options, error, message):
    out = poisoned((3, 4), np.float32)
    with pytest.raises(error, match=message):
        cs.softmax(np.ones((3, 4), np.float32), **options, out=out, device=device)
    assert (out == POISON).all()


def test_a_repeated_call_checks_lengths_again():
    x = np.ones((2, 4), np.float32)
    assert cs.softmax(x, lengths=np.array([1, 2]))[1].tolist() == [0.5, 0.5, 0, 0]
    with pytest.raises(ValueError, match="lengths holds 9"):
        cs.softmax(x, lengths=np.array([1, 9]))


def test_operands_must_be_where_the_logits_are(opencl_device):
    x, mask = np.ones((3, 4), np.float32), np.ones(4, bool)
    with pytest.raises(ValueError, match="mask is in host memory and x is on"):
        cs.softmax(cs.to_device(x, opencl_device), mask=mask)
    with pytest.raises(ValueError, match=r"lengths is on .* and x is in host memory"):
        cs.softmax(x, lengths=cs.to_device(np.ones(3, int), opencl_device))


def test_a_bias_that_is_one_row_of_an_array_like_the_logits(engine):
    """Its strides are those of the logits, but for the axis that it repeats along."""
    bias = coarse((70, 7, 9), seed=1)[..., :1]
    check_masked(engine, "softmax", coarse((70, 7, 9)), 1, bias=bias)
