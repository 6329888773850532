"""Host arrays that go through a GPU in batches. A CPU that is described as one does the same."""

import threading

import numpy as np
import pytest
from engines import COMPILING, SMALL_GPU, Engine, poisoned
from loss_reference import assert_loss_right
from masked_reference import assert_masked_right, coarse
from reference import assert_right, assert_within, exact, inputs_for, logits

import clsoftmax as cs
from clsoftmax._core.errors import OutOfMemoryError
from clsoftmax._host import batches, pipeline, workers

SHAPE = (6, 37, 203)


@pytest.fixture(params=COMPILING, ids=lambda d: f"{d.backend}{d.index}")
def gpu(request, monkeypatch):
    with Engine(request.param, disguise=SMALL_GPU).disguised() as engine:
        monkeypatch.setattr(pipeline, "BATCH_BYTES", 2**15)
        monkeypatch.setattr(batches, "_LEAST_RUN_BYTES", 64)
        monkeypatch.setattr(engine.context, "idle_staging", [])
        yield request.param


@pytest.mark.parametrize("name", ["softmax", "logsumexp", "logsumexp_backward"])
@pytest.mark.parametrize("axis", [1, 2])
def test_rows_along_any_axis(gpu, name, axis, ran):
    inputs = inputs_for(name, logits(SHAPE), axis)
    assert_right(name, getattr(cs, name)(*inputs, axis, device=gpu), inputs, axis)
    assert len(ran()) >= 6


def test_strided_arrays_and_in_place(gpu):
    x, out = logits(SHAPE), poisoned((*SHAPE, 2), np.float32)
    gaps = out[..., 1].copy()
    cs.softmax(x[::-1], out=out[..., 0], device=gpu)
    assert_right("softmax", out[..., 0], [x[::-1]])
    assert np.array_equal(out[..., 1], gaps)
    assert_right("softmax", cs.softmax(x, out=x, device=gpu), [logits(SHAPE)])


def test_an_output_that_overlaps_a_later_batch(gpu):
    x = logits(SHAPE)
    assert_right("softmax", cs.softmax(x[:-1], out=x[1:], device=gpu), [logits(SHAPE)[:-1]])


def test_accumulate(gpu):
    inputs, out = inputs_for("softmax_backward", logits(SHAPE)), np.full(SHAPE, 0.25, np.float32)
    cs.softmax_backward(*inputs, accumulate=True, out=out, device=gpu)
    gradient, allowed = exact("softmax_backward", inputs)
    assert_within(out, gradient + 0.25, allowed + 0.25)


def test_masks_are_cut_with_their_rows(gpu, ran):
    x, rng = coarse(SHAPE), np.random.default_rng(0)
    options = {"bias": coarse((6, 1, 203), seed=1), "mask": rng.random(SHAPE[1:]) < 0.7}
    options |= {"causal": "lengths", "lengths": rng.integers(0, 204, (6, 1))}
    assert_masked_right("softmax", cs.softmax(x, **options, device=gpu), [x], **options)
    assert len(ran()) > 6


def test_a_mean_is_over_all_batches(gpu, ran):
    x, rng = logits(SHAPE), np.random.default_rng(0)
    labels, weight = rng.integers(0, 203, SHAPE[:2]), rng.random(203, np.float32)
    results = cs.cross_entropy_with_grad(x, labels, weight=weight, ignore_index=5, device=gpu)
    assert_loss_right(*results, x, labels, weight=weight, ignore_index=5)
    assert len(ran()) > 6


def test_an_activation_is_cut_anywhere(gpu, ran):
    x = logits(100_001)
    assert np.array_equal(cs.activate(x, "relu", device=gpu), np.maximum(x, 0))
    assert len(ran()) > 20


def test_a_row_larger_than_a_batch_goes_whole(gpu):
    x = logits((9, 70001))
    assert_right("softmax", cs.softmax(x, device=gpu), [x])


def test_a_long_leading_axis_goes_whole(gpu, ran):
    x = logits((1500, 24))
    assert_right("softmax", cs.softmax(x, 0, device=gpu), [x], 0)
    assert len(ran()) <= 2


def test_a_thread_may_outlive_the_main_one(gpu, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    monkeypatch.setattr(workers, "_tasks", workers._tasks.__wrapped__)
    assert_right("softmax", cs.softmax(logits(SHAPE), device=gpu), [logits(SHAPE)])


def test_staging_for_one_thread_is_enough(gpu, monkeypatch):
    def full():
        raise OutOfMemoryError("full")

    context, x, out = Engine(gpu).context, logits(SHAPE), poisoned(SHAPE, np.float32)
    staging = pipeline._take_staging(context)
    monkeypatch.setattr(context, "new_queue", full)
    with pytest.raises(cs.DeviceError, match="full"):
        cs.softmax(x, device=gpu)
    context.idle_staging.append(staging)
    assert_right("softmax", cs.softmax(x, out=out, device=gpu), [x])


def test_a_failed_batch_is_reported_and_the_next_call_works(gpu, monkeypatch):
    def fail(*_):
        raise cs.DeviceError("out of luck")

    x = logits(SHAPE)
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "_run_batch", fail)
        with pytest.raises(cs.DeviceError, match="out of luck"):
            cs.softmax(x, device=gpu)
    assert_right("softmax", cs.softmax(x, device=gpu), [x])
