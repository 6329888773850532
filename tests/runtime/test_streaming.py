"""Host arrays that are larger than a device's buffers, which here are described as tiny."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from attention_reference import check_attention
from checks import check_segments_both_ways
from divergence_reference import check_divergence, pairs_for
from engines import COMPILING, DEVICES, SMALL_GPU, Engine, FromTheHost, poisoned
from leaks import assert_lets_go
from logprobs_reference import check_logprobs_backward, tokens_for
from loss_reference import assert_loss_right
from masked_reference import assert_masked_right, coarse
from reference import (
    BFLOAT16,
    REDUCING,
    assert_right,
    assert_within,
    exact,
    inputs_for,
    logits,
    with_special_rows,
)
from thinning import cpu_kernels_only, on_cpu_drivers

import clsoftmax as cs
from clsoftmax._host import pipeline, routing

BUFFER_BYTES = 2**16
LONG = 2, 20_000
SMALL_ENGINES = [Engine(device) for device in DEVICES]
SMALL_ENGINES += [Engine(d, "as-gpu", SMALL_GPU) for d in COMPILING if d.kind == "cpu"]


@pytest.fixture(params=SMALL_ENGINES, ids=str)
def small(request, monkeypatch):
    with request.param.disguised() as engine:
        if engine.device.backend == "numpy":
            monkeypatch.setattr(routing, "NUMPY_BATCH_BYTES", BUFFER_BYTES)
            monkeypatch.setattr(routing, "WORKING_BYTES", BUFFER_BYTES)
        else:
            adapter = engine.context.adapter
            monkeypatch.setattr(adapter, "limits", replace(adapter.limits, max_buffer=BUFFER_BYTES))
            monkeypatch.setattr(pipeline, "BATCH_BYTES", BUFFER_BYTES // 2)
            monkeypatch.setattr(pipeline, "_TABLE_BYTES", 2**10)
            monkeypatch.setattr(engine.context, "idle_staging", [])
        yield engine.device


def test_many_rows_take_one_pass(small, ran):
    x = logits((400, 200))
    assert_right("softmax", cs.softmax(x, out=poisoned(x.shape, x.dtype), device=small), [x])
    assert 10 <= len(ran()) <= 21 or small.backend == "numpy"


def test_a_repeated_call_gives_the_same_bits(small):
    x = logits(LONG)
    assert len({cs.softmax(x, device=small).tobytes() for _ in range(3)}) == 1


@on_cpu_drivers("name", gpu=["softmax", "logsumexp"])
@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp", "entropy"])
def test_long_rows_with_special_values(small, name):
    x = with_special_rows((9, LONG[1]), -1, np.float32)
    x[8, 7777] = 60  # The others' weights are too small to change 1.
    out = poisoned(x.shape[: 1 if name in REDUCING else 2], x.dtype)
    getattr(cs, name)(x, temperature=0.7, out=out, device=small)
    assert_right(name, out, [x], temperature=0.7)


@cpu_kernels_only
def test_long_rows_with_a_divergence_tokens_and_a_window(small):
    engine, (p, q) = FromTheHost(small), pairs_for((3, LONG[1]))
    check_divergence(engine, p, q, wrt="q")
    check_logprobs_backward(engine, p, tokens_for(p.shape, k=4), logit_softcap=9.0)
    check_attention(engine, "logsumexp", p, causal=True, window=9000, softcap=9.0, sink=3.0)


def test_long_rows_with_a_weight_for_each_label(monkeypatch):
    monkeypatch.setattr(routing, "NUMPY_BATCH_BYTES", BUFFER_BYTES)
    x, labels, weight = logits(LONG), np.array([3, 19_999]), np.linspace(1, 2, LONG[1], dtype="f")
    found = cs.cross_entropy_with_grad(x, labels, weight=weight, device="numpy")
    assert_loss_right(*found, x, labels, weight=weight)


def test_a_chunk_of_dasks_may_be_larger_than_a_batch(monkeypatch):
    monkeypatch.setattr(routing, "NUMPY_BATCH_BYTES", BUFFER_BYTES // 4)
    x = logits(LONG)
    lazy = pytest.importorskip("dask.array").from_array(x, (2, 12_000))
    assert_right("log_softmax", cs.log_softmax(lazy, device="numpy").compute(), [x])


@cpu_kernels_only
@pytest.mark.parametrize("name", ["softmax", "entropy_backward"])
def test_long_rows_with_their_own_temperatures_and_a_wider_result(small, name):
    inputs, temperature = inputs_for(name, logits((3, 40_000), BFLOAT16)), np.float32([0.7, 1, 3])
    y = getattr(cs, name)(*inputs, temperature=temperature, dtype=np.float32, device=small)
    assert y.dtype == np.float32
    assert_right(name, y, inputs, temperature=temperature)


def test_a_long_leading_axis_in_place(small):
    x = logits((3001, 24), BFLOAT16)
    assert_right("softmax", cs.softmax(x, 0, out=x, device=small), [logits(x.shape, BFLOAT16)], 0)


def test_axes_on_both_sides_of_the_rows(small):
    x = logits((3, 2, 9000))
    assert_right("softmax", cs.softmax(x, (0, 2), device=small), [x], (0, 2))


def test_a_long_row_accumulates_once(small):
    inputs, out = inputs_for("softmax_backward", logits(LONG)), np.full(LONG, 0.25, np.float32)
    cs.softmax_backward(*inputs, accumulate=True, out=out, device=small)
    gradient, allowed = exact("softmax_backward", inputs)
    assert_within(out, gradient + 0.25, allowed + 0.25)


@cpu_kernels_only
def test_the_sum_of_a_long_row_survives_cancelling(small):
    x = logits(LONG)
    x[0, [0, -1]], x[1, 5] = (1e7, -1e7), np.inf
    y, sums = cs.normalize(x, device=small)
    assert_right("normalize", y, [x])
    assert sums == pytest.approx(x.sum(1, np.float64), rel=1e-6)


def test_masks_and_groups_know_where_their_chunk_lies(small):
    x = coarse((3, 24_000))
    options = {"bias": coarse(24_000, seed=1), "causal": "lengths", "groups": 2, "temperature": 0.5}
    options["lengths"] = np.array([24_000, 17_001, 0])
    assert_masked_right("softmax", cs.softmax(x, **options, device=small), [x], **options)


@cpu_kernels_only
def test_a_label_counts_in_its_own_chunk_alone(small):
    x, labels = logits((4, LONG[1])), np.array([0, 19_999, -100, 4089])
    options = {"label_smoothing": 0.1, "z_loss": 1e-3, "weight": np.abs(logits(LONG[1]))}
    options["reduction"] = "sum"
    options["temperature"] = np.float32([[0.5], [1], [2], [3]])
    results = cs.cross_entropy_with_grad(x, labels, **options, device=small)
    assert_loss_right(*results, x, labels, **options)


@cpu_kernels_only
def test_a_mean_over_more_labels_than_fit(small):
    x, labels = logits((20_000, 2)), np.arange(20_000) % 3
    loss = cs.cross_entropy(x, labels, ignore_index=2, device=small)
    assert_loss_right(loss, None, x, labels, ignore_index=2)


@pytest.mark.parametrize("name", ["softmax", "logsumexp"])
def test_segments_that_are_many_empty_or_long(small, name):
    offsets = np.cumsum([0, *[1] * 5000, *[0] * 9000, 20_000, 0, 300, 700, 20_000, 0])
    check_segments_both_ways(FromTheHost(small), logits(offsets[-1]), offsets, name=name)


def test_memory_maps_in_and_out(small, tmp_path):
    np.save(tmp_path / "x.npy", x := logits(LONG))
    out = np.lib.format.open_memmap(tmp_path / "y.npy", "w+", x.dtype, x.shape)
    assert cs.softmax(np.load(tmp_path / "x.npy", "r"), out=out, device=small) is out
    out.flush()
    assert_right("softmax", np.load(tmp_path / "y.npy"), [x])


def test_numpy_takes_rows_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr(routing, "NUMPY_BATCH_BYTES", 2**12)
    x = logits((101, 200))
    y = cs.log_softmax(x[:-1], out=x[1:], device="numpy")
    assert_right("log_softmax", y, [logits(x.shape)[:-1]])


@pytest.mark.parametrize("shape", [(100_001, 3), (600, 500)], ids=["narrow", "wide"])
@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp", "normalize"])
def test_numpy_takes_a_long_axis_in_little_memory(name, shape, monkeypatch):
    monkeypatch.setattr(routing, "NUMPY_BATCH_BYTES", 2**14)
    if name.endswith("softmax"):  # They need only one copy, so longer rows go whole.
        monkeypatch.setattr(routing, "WORKING_BYTES", 2**14)
    x = logits(shape)
    out = poisoned(shape[1] if name == "logsumexp" else x.shape, x.dtype)
    tracemalloc.start()
    getattr(cs, name)(x, 0, out=out, device="numpy")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 2
    assert_right(name, out, [x], 0)


@pytest.mark.parametrize("shape", [(400, 200), LONG], ids=["batches", "chunks"])
def test_arrays_are_freed_at_once(small, shape):
    assert_lets_go(cs.softmax, shape, device=small)
