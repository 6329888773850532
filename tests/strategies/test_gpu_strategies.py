"""Each GPU strategy, also on a CPU that is described to the planner as a GPU."""

import numpy as np
import pytest
from checks import check_masked, some_mask
from engines import COMPILING, LARGE_GPU, POISON, SMALL_GPU, Engine
from masked_reference import coarse
from planning import MOBILE, geometry, thresholds
from reference import BFLOAT16, inputs_for, logits, with_special_rows
from thinning import on_cpu_drivers
from walks import EXCHANGING, GPU_WALKS, SWEEPING

from clsoftmax._core.dtypes import FLOAT64
from clsoftmax._kernels import program
from clsoftmax._kernels.plan import thresholds as limits

ALONG = thresholds(
    [*range(4, 256, 4), *range(256, 34000, 256)], lambda length: geometry((5, length))
)
ACROSS = thresholds(range(2, 100), lambda length: geometry((2, length, 256), MOBILE))
SWEEPS = "gather", "merge", "finish"

each_walk = pytest.mark.parametrize("walk", GPU_WALKS)
pytestmark = pytest.mark.parametrize("device", COMPILING, ids=lambda d: f"{d.backend}{d.index}")


# tests/unit checks that the plan at every threshold holds its row.
@on_cpu_drivers("threshold", both=[*map(str, ALONG[::-5])])
@pytest.mark.parametrize("threshold", ALONG)
def test_thresholds_along_rows(device, threshold):
    with Engine(device, disguise=LARGE_GPU).disguised() as engine:
        for length in threshold - 1, threshold, threshold + 1, threshold + 4:
            engine.check("softmax", [logits((5, length))])


@on_cpu_drivers("threshold", both=[*map(str, ACROSS[::-4])])
@pytest.mark.parametrize("threshold", ACROSS)
def test_thresholds_across_rows(device, threshold):
    with Engine(device, disguise=SMALL_GPU).disguised() as engine:
        for length in threshold - 1, threshold, threshold + 1:
            engine.check("softmax", [logits((2, length, 256))], axis=1)


# test_masks.py has a temperature for each row on every walk, and that is read as logsumexp's dy is.
@on_cpu_drivers("name", both=["softmax", "log_softmax_backward"])
@each_walk
@pytest.mark.parametrize("name", ["softmax", "log_softmax_backward", "logsumexp_backward"])
def test_each_walk_apart_and_in_place(device, walk, name, ran):
    disguise, shape, strategy = GPU_WALKS[walk]
    with Engine(device, disguise=disguise).disguised() as engine:
        for x in logits(shape), with_special_rows(shape, 1, np.float32):
            inputs = inputs_for(name, x, 1)
            apart = engine.check(name, inputs, 1)
            assert ran()[0].strategy == strategy
            assert np.array_equal(engine.call_in_place(name, inputs, 1), apart, equal_nan=True)


@on_cpu_drivers(
    "name walk",
    both=[
        "log_softmax slabs",
        "log_softmax packs across",
        "log_softmax exchange across",
        "logsumexp slabs across",
        "logsumexp packs across",
        "logsumexp sweeps",
    ],
)
@each_walk
@pytest.mark.parametrize(
    ("name", "dtype"), [("log_softmax", BFLOAT16), ("logsumexp", np.float64)], ids=str
)
def test_each_walk_in_other_dtypes(device, walk, name, dtype):
    disguise, shape, _ = GPU_WALKS[walk]
    with Engine(device, disguise=disguise).disguised() as engine:
        engine.check(name, [with_special_rows(shape, 1, dtype)], 1, temperature=0.7)


@pytest.mark.parametrize("dtype", [np.float16, BFLOAT16], ids=str)
def test_padding_in_16_bits_weighs_nothing(device, dtype):
    with Engine(device, disguise=SMALL_GPU).disguised() as engine:
        engine.check("softmax", [(logits((5, 800)) - 30).astype(dtype)])


def test_every_short_length(device):
    with Engine(device, disguise=SMALL_GPU).disguised() as engine:
        for length in range(2, 34):
            engine.check("softmax", [logits((531, length))])


@pytest.mark.parametrize(
    ("name", "dtype", "length"),
    [
        ("softmax", "bfloat16", 32767),
        ("softmax_backward", "bfloat16", 16384),
        ("log_softmax", "float64", 16000),
    ],
)
def test_rows_that_fill_the_registers(device, name, dtype, length, ran):
    rows = device.limits.compute_units + 3  # Some have a later row to prefetch.
    with Engine(device, disguise=LARGE_GPU).disguised() as engine:
        engine.check(name, inputs_for(name, logits((rows, length), dtype)))
    assert ran()[0].strategy == "registers" or device.limits.max_group_size < 1024


@pytest.mark.parametrize("disguise", [EXCHANGING, SWEEPING], ids=["exchange", "sweeps"])
def test_long_rows_that_end_at_a_tile_or_a_chunk(device, disguise):
    with Engine(device, disguise=disguise).disguised() as engine:
        for length in 3 * 1024, 8192, 3 * 8192, 4 * 8192:
            for excess in -4, -1, 0, 1, 4, 7:
                engine.check("softmax", [logits((5, length + excess))])


@on_cpu_drivers(
    "dtype length",
    both=["float32 21", "float32 1000", "float32 40000", "bfloat16 21", "bfloat16 1000"],
)
@pytest.mark.parametrize("dtype", [np.float32, BFLOAT16], ids=str)
@pytest.mark.parametrize("length", [21, 1000, 40000])
def test_input_and_output_at_different_alignments(device, dtype, length):
    def at(start, flat):
        return flat[start : start + 3 * length].reshape(3, length)

    with Engine(device, disguise=EXCHANGING).disguised() as engine:
        for x_start, out_start in (1, 0), (0, 3), (2, 7), (5, 3):
            x = at(x_start, logits(x_start + 3 * length, dtype))
            out = at(out_start, np.full(3 * length + 16, POISON, dtype))
            engine.check("softmax", [x], out=out)


@pytest.mark.parametrize(
    "order", ["GROUP_COUNT - 1 - GROUP_ID", "GROUP_ID * 7919 % GROUP_COUNT"], ids=["back", "mixed"]
)
def test_an_exchange_gives_the_same_bits_in_any_order(device, order, monkeypatch, ran):
    # More groups than the device runs at once, so some wait for one that has not started.
    x = logits((10 * device.limits.compute_units, 40001))
    render = program.render

    def reordered(variant):
        source = render(variant)
        assert "(uint)GROUP_ID" in source
        return source.replace("(uint)GROUP_ID", f"(uint)({order})")

    with Engine(device, disguise=EXCHANGING).disguised() as engine:
        expected = engine.call("softmax", [x])
        monkeypatch.setattr(engine.context, "kernels", {})
        monkeypatch.setattr(program, "render", reordered)
        assert np.array_equal(engine.call("softmax", [x]), expected)
        assert np.array_equal(engine.call_in_place("softmax", [x]), expected)
    assert [step.strategy for step in ran()] == ["exchange"] * 3
    assert np.allclose(expected.sum(axis=1), 1)


@pytest.mark.parametrize("walk", ["sweeps", "sweeps across"])
def test_chunks_of_many_tiles(device, walk, monkeypatch, ran):
    disguise, (_, length, *after), _ = GPU_WALKS[walk]
    monkeypatch.setattr(limits, "SWEEP_GROUPS_PER_UNIT", 1)
    with Engine(device, disguise=disguise).disguised() as engine:
        for times in 1, 2, 3, 5:
            rising = np.linspace(0, 9, length * times, dtype="f").reshape(-1, *[1] * len(after))
            engine.check("softmax", [logits((2, length * times, *after)) + rising], 1)
    assert [step.strategy for step in ran()[:3]] == [f"sweeps/{each}" for each in SWEEPS]


def test_columns_too_far_apart_for_32_bits(device, monkeypatch):
    assert geometry((1, 3, 2**28)).far_columns
    assert not geometry((1, 3, 2**28 - 4), dtype=FLOAT64).far_columns
    monkeypatch.setattr(limits, "FAR_STRIDE", 1)
    disguise, shape, _ = GPU_WALKS["packs across"]
    with Engine(device, disguise=disguise).disguised() as engine:
        engine.check("softmax", [logits(shape)], 1)


@pytest.mark.parametrize(("shape", "axis"), [((9, 3, 7, 11), -1), ((9, 3, 11, 9), 2)])
def test_slabs_beside_operands_that_broadcast(device, shape, axis, ran):
    bias, mask = coarse(shape[1:], seed=1), some_mask((9, 1, 1, 11) if axis < 0 else (9, 1, 11, 1))
    with Engine(device, disguise=SMALL_GPU).disguised() as engine:
        check_masked(engine, "softmax", coarse(shape), axis, bias=bias, mask=mask)
    assert ran()[0].strategy == "slabs"
