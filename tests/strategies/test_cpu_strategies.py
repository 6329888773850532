"""Each CPU strategy, with ordinary stores and with streaming ones."""

import numpy as np
import pytest
from activation_reference import exact_gradient
from checks import check_masked, run_activation_backward, some_mask
from engines import OPENCL, POISON, Engine
from loss_reference import assert_loss_right
from masked_reference import coarse
from reference import BFLOAT16, assert_within, inputs_for, logits, with_special_rows
from walks import CPU_WALKS, KEPT_BYTES

import clsoftmax as cs
from clsoftmax._kernels import program
from clsoftmax._kernels.plan import thresholds as limits
from clsoftmax._kernels.render import render
from clsoftmax._runtime.temperature import LEAST_ORDINARY, MOST_ORDINARY

each_walk = pytest.mark.parametrize("walk", CPU_WALKS.values(), ids=CPU_WALKS)


@pytest.fixture(params=[d for d in OPENCL if d.kind == "cpu"], ids=lambda d: f"opencl{d.index}")
def cpu(request):
    local_memory = min(request.param.limits.local_memory, 2 * KEPT_BYTES)
    with Engine(request.param).disguised(compute_units=2, local_memory=local_memory) as engine:
        yield engine


@pytest.fixture(params=[False, True], ids=["cached", "streaming"])
def streaming(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(limits, "MIN_STREAMED_BYTES", 0)
    return request.param


@each_walk
@pytest.mark.parametrize("name", ["softmax", "log_softmax_backward"])
def test_each_walk_apart_and_in_place(cpu, streaming, walk, name, ran):
    shape, *strategies = walk
    for x in logits(shape), with_special_rows(shape, 1, np.float32):
        inputs = inputs_for(name, x, 1)
        apart = cpu.check(name, inputs, 1)
        assert ran()[0].strategy == strategies[streaming]
        assert np.array_equal(cpu.call_in_place(name, inputs, 1), apart, equal_nan=True)


@pytest.mark.parametrize(
    ("walk", "streaming"),
    [
        ("short", False),
        ("many interleaved", True),
        ("few vectors", False),
        ("few vectors", True),
        ("kept", False),
        ("kept", True),
        ("too long to keep", True),
        ("long across", False),
    ],
    indirect=["streaming"],
)
def test_each_strategy_with_the_shorter_vectors_of_float64(cpu, streaming, walk):
    rows, length, *others = CPU_WALKS[walk][0]
    shape = rows, length // 2 if walk in ("few vectors", "kept") else length, *others
    x = with_special_rows(shape, 1, np.float64)
    for start in 0, 3, 6:  # One of them lies late in its cache line.
        out = np.full(x.size + 8, POISON)[start : start + x.size].reshape(shape)
        cpu.check("softmax", [x], 1, out=out, temperature=0.7)


@pytest.mark.parametrize(
    ("name", "walk"),
    [
        ("log_softmax", "short"),
        ("log_softmax", "many interleaved"),
        ("log_softmax", "too long to keep"),
        ("log_softmax", "long across"),
        ("logsumexp", "few interleaved"),
    ],
)
def test_each_way_to_load_and_store_bfloat16(cpu, walk, name):
    cpu.check(name, [with_special_rows(CPU_WALKS[walk][0], 1, BFLOAT16)], 1)


@pytest.mark.parametrize(
    ("length", "strategy"), [(257, "batches"), (512, "batches"), (513, "rows")]
)
def test_16_bit_results_are_batched_in_longer_rows(cpu, length, strategy, ran):
    cpu.check("log_softmax", [with_special_rows((37, length), 1, BFLOAT16)], 1)
    assert ran()[0].strategy == strategy


def test_a_loss_beside_a_16_bit_gradient_keeps_its_small_terms(cpu):
    x, target = np.full((1, 512), -30, np.float16), np.zeros((1, 512), np.float32)
    x[0, :2], x[0, 17::16] = [0, -0.125], -17.34
    target[0, 0], target[0, 16::16] = 1, 0.99 * 2.0**-24
    found = cs.cross_entropy_with_grad(x, target, reduction="none", device=cpu.device)
    assert_loss_right(*found, x, target, reduction="none")


@pytest.mark.parametrize(("dtype", "least"), [(np.float32, -87), (np.float64, -700)])
def test_exponentials_where_no_product_is_fused(cpu, dtype, least, monkeypatch):
    unfused = "#pragma OPENCL FP_CONTRACT OFF\n"
    monkeypatch.setattr(program, "render", lambda variant: unfused + render(variant))
    monkeypatch.setattr(cpu.context, "kernels", {})
    x = np.linspace(least, 0, 10001, dtype=dtype)
    dx = run_activation_backward(cpu, "elu", np.ones_like(x), "x", x)
    assert_within(dx, *exact_gradient("elu", np.ones_like(x), "x", x))
    assert cpu.context.kernels


@pytest.mark.parametrize("temperature", [LEAST_ORDINARY * 1.1, 0.7, MOST_ORDINARY / 1.1])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_exponents_at_the_ends_of_the_ordinary_temperatures(cpu, dtype, temperature):
    x = (logits((37, 1001), dtype, scale=30) * temperature).astype(dtype)
    x[0, :2] = np.finfo(dtype).max, np.finfo(dtype).min
    cpu.check("softmax", [x], temperature=temperature)


@each_walk
def test_outputs_that_start_anywhere_in_a_cache_line(cpu, streaming, walk):
    x = logits(walk[0])
    for start in 0, 1, 7, 15:
        out = np.full(x.size + 16, POISON, np.float32)[start : start + x.size].reshape(x.shape)
        cpu.check("softmax", [x], 1, out=out)


@pytest.mark.parametrize("gap", [0, 3])
@pytest.mark.parametrize("direction", [1, -1])
def test_terms_that_wait_in_the_output_stay_within_its_rows(cpu, streaming, gap, direction):
    rows, length = CPU_WALKS["too long to keep"][0]
    memory = cs.to_device(np.full((rows + 2, length + gap), POISON, np.float32), cpu.device)
    x, inner = logits((rows, length)), (slice(1, -1), slice(length))
    out = memory[inner][::direction]
    cs.softmax(cs.to_device(x, cpu.device), out=out)
    found = cs.to_numpy(memory)
    assert np.array_equal(found[inner][::direction], cpu.check("softmax", [x]))
    found[inner] = POISON
    assert (found == np.float32(POISON)).all()


def test_every_short_length(cpu, streaming):
    for length in [*range(2, 66), 127, 128, 129, 255, 256, 257, 511, 512, 513]:
        for rows in 1, 531:
            cpu.check("softmax", [logits((rows, length))])


@pytest.mark.parametrize(
    ("name", "streaming"),
    [("softmax", False), ("softmax", True), ("logsumexp_backward", False)],
    indirect=["streaming"],
)
def test_thresholds(cpu, streaming, name):
    run = 16 * limits.VECTOR_BYTES
    for size in limits.VECTOR_BYTES, run, limits.BLOCK_BYTES, 2 * limits.BLOCK_BYTES, KEPT_BYTES:
        for excess in -1, 0, 1:
            cpu.check(name, inputs_for(name, logits((3, size // 4 + excess))))
            across = logits((2, max(size // limits.VECTOR_BYTES + excess, 1), 33))
            cpu.check(name, inputs_for(name, across, 1), axis=1)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("softmax", (8, 140001)),
        ("softmax", (1, 9001, 9)),
        ("log_softmax_backward", (1, 9001, 9)),
        ("logsumexp", (8, 140001)),
    ],
    ids=str,
)
def test_few_long_rows_are_split_over_the_cores(cpu, name, shape, ran):
    with cpu.disguised(compute_units=16):
        for x in logits(shape), with_special_rows(shape, 1, np.float32):
            inputs = inputs_for(name, x, 1)
            apart = cpu.check(name, inputs, 1)
            assert [step.strategy for step in ran()] == ["sweeps/gather", "sweeps/finish"]
            if name != "logsumexp":
                assert np.array_equal(cpu.call_in_place(name, inputs, 1), apart, equal_nan=True)
                ran()


@pytest.mark.parametrize("piece", [4, 5, 15, 16, 17, 33, 1001])
def test_rows_in_pieces_apart_and_in_place(cpu, piece):
    for count in 3, 70:
        x = logits((count, 9, piece))
        x[1, 0, -1], x[:, 1], x[0, 2, 0], x[:, 3, 1:] = np.nan, -np.inf, np.inf, -np.inf
        apart = cpu.check("softmax", [x], (0, 2))
        assert np.array_equal(cpu.call_in_place("softmax", [x], (0, 2)), apart, equal_nan=True)


def test_pieces_of_three_dimensions_with_gaps_and_other_operands(cpu):
    x = coarse((5, 3, 4, 2, 23), BFLOAT16)[::-1, ..., 2:]
    options = {"bias": coarse((3, 1, 1, 1), np.float32), "mask": some_mask(x.shape[2:])}
    check_masked(cpu, "log_softmax", x, (0, 2, 4), **options)


@pytest.mark.parametrize("shape", [(40, 2, 3501), (3001, 2, 51), (3, 2, 50001)], ids=str)
def test_few_rows_in_pieces_are_cut_between_their_pieces(cpu, shape, ran):
    with cpu.disguised(compute_units=16):
        cpu.check("softmax", [logits(shape)], (0, 2))
    assert [step.strategy for step in ran()] == ["sweeps/gather", "sweeps/finish"]


@pytest.fixture
def banded(monkeypatch):
    monkeypatch.setattr(limits, "MIN_BANDED_BYTES", 0)


@pytest.mark.parametrize(
    ("name", "dtype"), [("softmax", np.float32), ("softmax", np.float64), ("logsumexp", BFLOAT16)]
)
@pytest.mark.parametrize("shape", [(17, 267, 45), (2, 301, 1100), (1, 256, 17)], ids=str)
def test_bands_apart_and_in_place(cpu, banded, name, dtype, shape, ran):
    for x in logits(shape, dtype), with_special_rows(shape, 1, dtype):
        apart = cpu.check(name, [x], 1)
        launches = ["whole"] if shape[0] == 17 else ["gather", "finish"]
        assert [step.strategy for step in ran()] == [f"bands/{each}" for each in launches]
        if name == "softmax":
            assert np.array_equal(cpu.call_in_place(name, [x], 1), apart, equal_nan=True)
            ran()


@pytest.mark.parametrize("length", [65_520, 65_521])
def test_bands_of_the_longest_chunk_in_rows_that_keep_rising(cpu, monkeypatch, length, ran):
    monkeypatch.setattr(limits, "ITEMS_PER_CORE", 1)
    x = logits((2, length, 17), scale=1e-4) + np.linspace(0, 3, length, dtype="f")[:, None]
    cpu.check("softmax", [x], 1)
    assert ran()[0].strategy == ("bands/whole" if length == 65_520 else "bands/gather")
