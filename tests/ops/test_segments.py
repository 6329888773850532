"""Segments: every way that they can fall on lanes and chunks, and bad offsets."""

from itertools import pairwise

import numpy as np
import pytest
from checks import check_segments, check_segments_both_ways, offsets_of, segment_inputs
from engines import COMPILING, POISON, poisoned
from numpy import inf, nan
from reference import (
    BACKWARD,
    BFLOAT16,
    FORWARD,
    assert_within,
    exact,
    exact_in_segments,
    logits,
    temperatures_for,
    widen,
)
from thinning import on_cpu_drivers

import clsoftmax as cs

RNG = np.random.default_rng(0)
SIZES = {
    "mixed": RNG.integers(0, 128, 600),
    "tiny": RNG.integers(0, 4, 20000),
    "heavy tail": (RNG.pareto(0.8, 400) * 8).astype(int).clip(max=20000),
    "skewed": [*[3] * 3000, 100_001, *[3] * 3000],
    "about a bundle's limits": RNG.choice([1, 1, 62, 63, 64, 65], 900),
    "one": [70001],
    "mostly empty": [*[0] * 5000, 20000, *[0] * 5000, 5, 20000, 0, 0],
    # Chunks and lanes hold a power of two.
    "on the cuts": [16, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 32768, 1, 16383, 16384],
    "beside the cuts": [1023, 2, 3070, 2, 12286, 2, 16382, 1, 1, 16385, 1],
}


@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
@pytest.mark.parametrize("name", FORWARD)
def test_any_mix_of_sizes(engine, name, sizes):
    offsets = offsets_of(sizes)
    check_segments_both_ways(engine, logits(offsets[-1]), offsets, temperature=0.7, name=name)


@on_cpu_drivers(
    "name dtype",
    cpu=["softmax float64", "softmax_backward bfloat16", "logsumexp float16"],
    gpu=["softmax float16", "softmax_backward float64", "log_softmax float64"],
)
@pytest.mark.parametrize("dtype", [np.float16, BFLOAT16, np.float64])
@pytest.mark.parametrize("name", FORWARD + BACKWARD)
def test_other_dtypes(engine, name, dtype):
    offsets = offsets_of(SIZES["heavy tail"], np.int32)
    check_segments(engine, name, segment_inputs(name, logits(offsets[-1], dtype), offsets), offsets)


@on_cpu_drivers("name dtype", cpu=[], gpu=["log_softmax float64", "logsumexp float32"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", FORWARD)
def test_rows_with_one_lane_each_which_take_the_most_local_memory(engine, name, dtype):
    check_segments(engine, name, [logits((5, 7), dtype)], offsets_of([2, 0, 5]), 1)


# The tests of bad offsets and of temperatures go across rows too.
@on_cpu_drivers("before after", gpu=["(101,) ()", "(3,) ()", "(2,) (37,)"])
@pytest.mark.parametrize(
    ("sizes", "before", "after"),
    [
        ([2, 0, 5, 30, 1, 12], (101,), ()),  # A tree of labels for each image.
        (SIZES["heavy tail"], (3,), ()),
        (SIZES["heavy tail"], (), (5,)),  # Heads of attention for each edge.
        ([*[7] * 300, 2500, 3], (2,), (37,)),
        ([1], (3,), ()),
    ],
)
def test_other_axes(engine, sizes, before, after):
    offsets = offsets_of(sizes)
    check_segments(
        engine, "softmax", [logits((*before, offsets[-1], *after))], offsets, len(before)
    )


@on_cpu_drivers("heads", cpu=["3"], gpu=["8"])
@pytest.mark.parametrize("heads", [3, 8, 20])
def test_a_result_for_each_segment_and_head(engine, heads):
    offsets = offsets_of([*SIZES["heavy tail"], 0])
    x = logits((offsets[-1], heads))
    check_segments_both_ways(engine, x, offsets, 0, temperatures_for(x.shape, 0)[0], "logsumexp")


def test_segments_of_an_empty_axis(device):
    x = np.empty((2, 0), np.float32)
    assert cs.segment_logsumexp(x, [0], device=device).shape == (2, 0)
    assert cs.segment_logsumexp(x, [0, 0], device=device).tolist() == [[-inf]] * 2


@on_cpu_drivers(cpu=[])
def test_the_shortest_rows_of_the_widest_type(engine):
    with engine.disguised(max_group_size=128):
        check_segments_both_ways(engine, logits((200, 8), np.float64), offsets_of([4, 4]))


def test_unaligned_and_strided_views(engine):
    offsets = offsets_of(SIZES["mixed"])
    length, strided_offsets = offsets[-1], offsets[::-1].repeat(2)[::-2]
    for view in slice(1, length + 1), slice(2 * length, 0, -2):
        out = np.full(2 * length + 9, POISON, np.float32)[view]
        check_segments(engine, "softmax", [logits(2 * length + 9)[view]], strided_offsets, out=out)


@pytest.mark.parametrize("name", FORWARD)
def test_special_values_stay_in_their_segments(engine, name):
    offsets = offsets_of([5, 50, 20000] * 7)
    x = logits(offsets[-1])
    for i, segment in enumerate(np.split(x, offsets[1:-1])):
        where, value = [(0, inf), (-1, nan), (slice(None), -inf), (slice(-1), -inf), (0, 1e30)][
            i % 5
        ]
        segment[where] = value if i % 4 else segment[where]
    check_segments(engine, name, [x], offsets)


def test_errors_do_not_grow_with_the_length(engine):
    size = 1_000_001
    x = np.zeros((3, size), np.float32)
    x[0], x[1, 1:], x[2, 1:] = np.linspace(0, 1, size), -16.7, -0.1
    check_segments(engine, "softmax", [x.reshape(-1)], offsets_of([size] * 3))


def test_small_terms_beside_a_large_one_are_not_lost(engine):
    """Each stretch of these sums to just under half an ulp of the large one."""
    x = np.float32(-16.7 - np.log(np.repeat([1, 32, 32 * 12], [32, 32 * 11, 32 * 116])))
    x[0] = 0
    check_segments(engine, "softmax", [np.concatenate([x, x[::-1]])], offsets_of([len(x)] * 2))


@on_cpu_drivers("dtype", gpu=["int8"])
@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_integers(engine, dtype):
    engine.require(np.float64)
    offsets = offsets_of(SIZES["mixed"][:20])
    x = logits(offsets[-1]).astype(dtype)
    check_segments(engine, "softmax", [x], offsets, out=poisoned(x.shape, np.float64))


def test_in_place_and_accumulated_with_offsets_on_the_host(engine):
    offsets = offsets_of(SIZES["skewed"])
    x, dy = logits(offsets[-1]), logits(offsets[-1], scale=1, seed=1)
    y, total = cs.to_device(x, engine.device), cs.to_device(dy, engine.device)
    cs.segment_softmax(y, offsets.tolist(), out=y, device=engine.device)
    assert_within(cs.to_numpy(y), *exact_in_segments("softmax", [x], offsets))

    cs.segment_softmax_backward(total, y, offsets, accumulate=True, out=total, device=engine.device)
    gradient, allowed = exact_in_segments("softmax_backward", [dy, cs.to_numpy(y)], offsets)
    assert_within(cs.to_numpy(total), gradient + widen(dy), allowed + np.abs(dy))


def test_host_arrays(device):
    y = cs.segment_softmax([0, 3, 5, 5, 9], [0, 2, 2, 4, 5], device=device)
    np.testing.assert_allclose(y, [0.04742587, 0.95257413, 0.5, 0.5, 1], rtol=1e-6)
    for offsets in [0], [0, 0, 0]:
        assert cs.segment_softmax(np.empty((2, 0), np.float32), offsets, device=device).shape == (
            2,
            0,
        )


def test_equal_values_in_a_segment_get_equal_results(engine):
    offsets = offsets_of(SIZES["heavy tail"])
    y = check_segments(engine, "softmax", [np.ones(offsets[-1], np.float32)], offsets)
    assert all(len(set(segment)) <= 1 for segment in np.split(y, offsets[1:-1]))


def test_launches_do_not_grow_with_the_segments(engine, ran):
    counts = []
    for sizes in [60000], [3] * 20000, [3] * 200000:
        cs.segment_softmax(logits(sum(sizes)), offsets_of(sizes), device=engine.device)
        counts.append(len(ran()))
    assert counts == counts[:1] * 3
    assert (counts[0] > 0) == (engine.device.backend != "numpy")


def bad_offsets(length):
    rng, huge = np.random.default_rng(1), np.iinfo(np.int64)
    noise = rng.integers(-length, 2 * length, 300)
    yield from ([0], [7, 9], [0, 9], [9, length], [-2, 0, 9, length, length + 1], [length, 0])
    yield from ([huge.max, huge.min, 5], [0, huge.max], noise, np.sort(noise))
    yield [length - 9, 2**15 if length > 2**15 else 0, length + 1, -1, length - 8, 7]
    for count in [3, 6, 12, 300] * 10:
        on_cuts = 1024 if length > 1024 and rng.random() < 0.3 else 1
        offsets = np.r_[0, np.sort(rng.integers(0, length, count)) // on_cuts * on_cuts, length]
        wrong = rng.integers(0, len(offsets), rng.integers(1, 4))
        offsets[wrong] = rng.integers(-5, length + 5, len(wrong)) // on_cuts * on_cuts
        yield offsets


def assert_right_or_nan(name, result, inputs, offsets):
    """Each value is that of a good segment, or NaN. A segment that no fault touches has no NaN."""
    pairs = [(int(a), int(b)) for a, b in pairwise(offsets)]
    backwards = [(b, a) for a, b in pairs if b < a]
    explained = np.isnan(result)
    for begin, end in pairs:
        if 0 <= begin < end <= len(result):
            expected, allowed = exact(name, [array[begin:end] for array in inputs], 0)
            right = np.abs(result[begin:end] - expected) <= allowed * np.finfo(np.float32).eps
            explained[begin:end] |= right
            touched = any(low <= end and begin <= high for low, high in backwards)
            assert touched or right.all(), (begin, end, offsets)
    assert explained.all(), (np.argwhere(~explained)[0], offsets)


@pytest.mark.parametrize("shape", [(50,), (40000,), (5000, 3)], ids=str)
def test_bad_offsets_on_a_device_give_nan_where_no_good_segment_lies(engine, shape):
    if engine.device not in COMPILING:
        pytest.skip("offsets on the host are checked")
    x, dy = logits(shape, scale=1), logits(shape, scale=1, seed=1)
    for turn, offsets in enumerate(bad_offsets(shape[0])):
        name, inputs = ("softmax_backward", [dy, np.exp(x)]) if turn % 3 == 2 else ("softmax", [x])
        result = engine.call(f"segment_{name}", [*inputs, np.array(offsets, np.int64)], 0)
        assert_right_or_nan(name, result, inputs, offsets)


@pytest.mark.parametrize("length", [50, 40000])
def test_bad_offsets_on_a_device_give_each_segment_its_own_result_or_nan(engine, length):
    if engine.device not in COMPILING:
        pytest.skip("offsets on the host are checked")
    x = logits(length, scale=1)
    for offsets in (np.array(each, np.int64) for each in bad_offsets(length) if len(each) > 1):
        out, pairs = poisoned(len(offsets) - 1, x.dtype), [*pairwise(offsets.tolist())]
        engine.call("segment_logsumexp", [x, offsets], out=out)
        for found, (begin, end) in zip(out, pairs, strict=True):
            touched = any(low < high and low <= end and begin <= high for high, low in pairs)
            is_good = 0 <= begin <= end <= length and not (touched and np.isnan(found))
            expected = np.logaddexp.reduce(x[begin:end], dtype=float) if is_good else nan
            assert found == pytest.approx(expected, abs=1e-5, nan_ok=True), (begin, end, offsets)
        dx = engine.call(
            "segment_logsumexp_backward",
            [np.ones_like(out), x, offsets],
            out=poisoned(x.shape, x.dtype),
        )
        assert_right_or_nan("softmax", dx, [x], offsets)


def test_a_value_for_each_segment_must_fit(device):
    x, none, two = (cs.to_device(logits(count), device) for count in (6, 0, 2))
    with pytest.raises(ValueError, match=r"dy has shape \(6,\), but must have shape \(2,\)"):
        cs.segment_logsumexp_backward(x, x, [0, 2, 6])
    with pytest.raises(ValueError, match=r"offsets has shape \(1,\)"):
        cs.segment_logsumexp_backward(none, x, cs.to_device([0], device))
    with pytest.raises(ValueError, match="overlap"):
        cs.segment_logsumexp(two, [0, 0, 2], out=two)
    with pytest.raises(ValueError, match="dy and out overlap"):
        cs.segment_logsumexp_backward(x, x, [0, 3, 3, 3, 4, 5, 6], out=x)


@pytest.mark.parametrize(
    ("offsets", "message"),
    [
        ([1, 6], "start at 0, not 1"),
        ([0, 5], "end at 6.*not 5"),
        ([0, 7], "end at 6.*not 7"),
        (np.array([0, 4, 3, 6], np.uint8), r"offsets\[2\] is 3, after 4"),
        ([0, -1, 6], r"offsets\[1\] is -1"),
        ([1, 1, 2, 2, 2, 4], "edge index.*bincount"),
        ([[0] * 6] * 2, "edge index"),
        ([0, 2.5, 6], "offsets has dtype float64"),
        ([False, True], "offsets has dtype bool"),
        (None, "offsets=None must be an array of integers"),
        ([], r"offsets has shape \(0,\)"),
        ([[0, 6]], r"offsets has shape \(1, 2\)"),
    ],
)
def test_bad_offsets_on_the_host(device, offsets, message):
    x = cs.to_device(logits(6), device)
    with pytest.raises(ValueError, match=message):
        cs.segment_softmax(x, offsets, out=x)
    assert np.array_equal(cs.to_numpy(x), logits(6))


def test_offsets_in_the_wrong_place_or_for_several_axes(opencl_device):
    with pytest.raises(ValueError, match=r"offsets is on .* and x is in host memory"):
        cs.segment_softmax(logits(6), cs.to_device([0, 6], opencl_device))
    with pytest.raises(ValueError, match="offsets needs exactly one axis"):
        cs.segment_softmax(logits((2, 3)), [0, 6], None)
