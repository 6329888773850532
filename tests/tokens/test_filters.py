"""What the filters keep, and that `sample` draws from it."""

import numpy as np
import pytest
from engines import poisoned
from reference import BFLOAT16, assert_within, logits, widen
from thinning import cpu_kernels_only, on_cpu_drivers
from token_reference import (
    assert_filtered,
    check_draws,
    every_kind,
    log_probabilities,
    run_filter,
    run_sample,
    with_every_filter,
)

import clsoftmax as cs
from clsoftmax._host import routing
from clsoftmax._kernels.plan import thresholds

INF, NAN = np.inf, np.nan
# Each is a temperature, top_k, top_p and min_p.
FILTERS = [
    (1, 0, 1, 0),
    (0, 0, 1, 0),
    (0.7, 1, 1, 0),
    (1, 0, 0, 0),
    (1, 50, 1, 0),
    (0.7, 50, 0.9, 0),
    (1, 900, 0.5, 0),
    (2, 3000, 0.95, 0.01),
    (1, 10**9, 0.9, 0),
    (1.5, 0, 0.999, 0),
    (1, 0, 0.5, 0),
    (1, 0, 0.2, 0),
    (1, 0, 1e-6, 0),
    (1, 0, 0.9, 0.05),
    (1, 0, 1, 1e-4),
    (1, 0, 1, 1),
]


def one_row(x, temperature=1, top_k=0, top_p=1, min_p=0, copies=1):
    x = np.float32([x] * copies)
    return with_every_filter(x, [(temperature, top_k, top_p, min_p)])


def filtered(engine, x, **filters):
    x, options = one_row(x, **filters)
    return run_filter(engine, x, **options)[0].tolist()


@pytest.mark.parametrize("length", [1, 2, 10, 127, 128, 129, 1025, 4096, 4097, 50257])
@on_cpu_drivers("length", gpu=["1", "10", "129", "4097", "50257"])
def test_every_filter_on_every_kind_of_row(engine, length):
    x, options = with_every_filter(every_kind(length), FILTERS)
    check_draws(engine, x, **options)


@pytest.mark.parametrize(
    "dtype", [np.float16, BFLOAT16, np.float64], ids=lambda t: np.dtype(t).name
)
@on_cpu_drivers("dtype", cpu=["float16", "float64"], gpu=["bfloat16"])
def test_other_types(engine, dtype):
    x, options = with_every_filter(every_kind(20_001, dtype), FILTERS)
    check_draws(engine, x, **options)


@cpu_kernels_only
def test_a_row_too_long_for_one_launch(engine, monkeypatch, ran):
    monkeypatch.setattr(thresholds, "MOST_KEPT_SUMMARIES", 8)
    x, options = with_every_filter(every_kind(9000), FILTERS)
    check_draws(engine, x, **options)
    assert (
        engine.device.backend == "numpy" or [s.strategy for s in ran()] == ["blocks", "choice"] * 2
    )


@pytest.mark.parametrize("options", [{}, {"temperature": 0}, {"top_k": 7, "top_p": 0.8}], ids=str)
@cpu_kernels_only
def test_numbers_do_what_arrays_do(engine, options):
    x = every_kind(300, each=4)
    tokens = engine.run_with(cs.sample, [x], poisoned(len(x), np.int64), **options, seed=1, step=0)
    defaults = {"temperature": 1, "top_k": 0, "top_p": 1, "min_p": 0}
    _, arrays = with_every_filter(x, [tuple((defaults | options).values())])
    np.testing.assert_array_equal(tokens, run_sample(engine, x, **arrays)[0])


def test_the_edges_of_each_filter(engine):
    assert filtered(engine, [1, 5, 5, 0], top_k=1) == [-INF, 5, -INF, -INF]
    assert filtered(engine, [1, 5, 5, 0], temperature=0) == [-INF, 0, -INF, -INF]
    assert filtered(engine, [2, 3, 2, 2], top_k=3) == [2, 3, 2, -INF]
    assert filtered(engine, [-0.0, 0.0], top_k=1) == [0, -INF]
    assert filtered(engine, [-INF, 1, -INF], top_k=2) == [-INF, 1, -INF]
    assert filtered(engine, [0] * 4, top_p=0.5) == [0, 0, -INF, -INF]
    assert filtered(engine, [0] * 10, top_p=0.3).count(0) == 3
    assert filtered(engine, [0] * 8, top_k=4, top_p=0.5).count(0) == 2  # Of what top-k left.
    assert filtered(engine, [0] * 5000, top_p=0.25).count(0) == 1250
    assert filtered(engine, [3, 3, 2], min_p=1) == [3, 3, -INF]
    assert filtered(engine, [1e8, 1e8 - 8], min_p=np.exp(-5)) == [1e8, -INF]
    assert filtered(engine, [0, -1000], top_p=1) == [0, -1000]
    wide = filtered(engine, [3e38, -3e38, 0], temperature=1e38, top_p=0.99)
    assert wide == pytest.approx([3, -INF, 0])


def test_a_tie_for_the_first_goes_to_the_lower_index(engine):
    x, options = one_row([1, 5, 5, 0], top_k=1, copies=100)
    tokens, logprobs = run_sample(engine, x, **options)
    assert (tokens.tolist(), logprobs.tolist()) == ([1] * 100, [0] * 100)


@pytest.mark.parametrize("length", [4, 9000])
def test_special_rows_harm_no_other(engine, length):
    x = logits((5, length))
    x[0, -1], x[1, 0], x[2], x[3] = NAN, INF, -INF, NAN
    x, options = with_every_filter(x, FILTERS)
    good, result = slice(4 * len(FILTERS), None), run_filter(engine, x, **options)
    assert_filtered(result[good], x[good], **{n: each[good] for n, each in options.items()})
    expected = np.repeat([NAN, NAN, -INF, NAN], len(FILTERS))[:, None].repeat(length, 1)
    np.testing.assert_array_equal(result[: good.start], expected)
    tokens, logprobs = run_sample(engine, x, **options)
    np.testing.assert_array_equal(tokens < 0, np.arange(len(x)) < good.start)
    np.testing.assert_array_equal(np.isnan(logprobs), tokens == -1)


def test_empty_arrays(engine):
    x, options = one_row([], copies=3)
    assert cs.sample(x, **options, device=engine.device).tolist() == [-1] * 3
    assert cs.filter_logits(x, device=engine.device).shape == (3, 0)
    assert cs.sample(x.T, device=engine.device).shape == (0,)


def test_a_bad_option_on_a_device_spoils_its_row_alone(engine):
    if engine.device.backend == "numpy":
        pytest.skip("the host refuses it")
    bad = [(-1, 0, 1, 0), (NAN, 0, 1, 0), (INF, 0, 1, 0), (1, -1, 1, 0), (0, 0, 1.5, 0)]
    bad += [(1, 0, -0.1, 0), (1, 0, NAN, 0), (1, 0, 1, 2), (1, 0, 1, -1), (1, 1, 1, NAN)]
    x, options = with_every_filter(np.float32([[0, 1]]), [*bad, (0, 0, 1, 0)])
    assert run_sample(engine, x, **options)[0].tolist() == [-1] * len(bad) + [1]
    assert np.isnan(run_filter(engine, x, **options)).sum(1).tolist() == [2] * len(bad) + [0]


def test_unfiltered_log_probabilities_keep_a_confident_ones_digits(engine):
    x = every_kind(9000)
    x[0, 4321] = x[0].max() + 30
    x, options = with_every_filter(x, FILTERS)
    tokens, logprobs = run_sample(engine, x, "unfiltered", **options)
    np.testing.assert_array_equal(tokens, run_sample(engine, x, "filtered", **options)[0])
    assert -1e-11 < logprobs[0] < 0
    for i, row in enumerate(widen(x)):
        logs, bounds = log_probabilities(row, options["temperature"][i])
        assert_within(logprobs[i : i + 1], logs[tokens[i], None], bounds[tokens[i], None])


def test_the_cap_the_bias_and_the_masks_come_first(engine):
    shape, rng = (2, 3, 1000), np.random.default_rng(0)
    x, bias, mask = logits(shape), logits(1000, seed=1), rng.random((3, 1000)) < 0.9
    x[..., 5] = -INF
    allowed = rng.random((2, 1, 960)) < 0.7
    bitmask = (allowed.reshape(2, 1, 30, 32) << np.arange(32)).sum(-1).astype(np.int32)
    options = {"logit_softcap": 5, "logit_bias": bias, "mask": mask, "bitmask": bitmask}
    result = run_filter(engine, x, **options, temperature=0.5, top_k=400).reshape(6, 1000)

    stays = mask & np.pad(allowed, [(0, 0), (0, 0), (0, 40)]) & (x > -INF)
    adjusted = np.where(stays, 5 * np.tanh(widen(x) / 5) + bias, -INF).reshape(6, 1000)
    last = np.sort(adjusted)[:, -400, None]
    assert_within(result, np.where(adjusted >= last, 2 * adjusted, -INF), 16 * (10 + abs(bias)))


@cpu_kernels_only
def test_logits_that_the_cap_saturates_tie_as_on_numpy(engine):
    x, options = logits((300, 2000), scale=100), {"logit_softcap": 30, "temperature": 0}
    tokens = engine.run_with(cs.sample, [x], poisoned(300, np.int64), **options)
    assert (tokens == cs.sample(x, **options, device="numpy")).mean() >= 0.99


def test_a_bitmask_may_be_a_list_or_empty():
    assert cs.sample([[1, 2, 3]] * 2, bitmask=[[1], [-6]], top_k=1).tolist() == [0, 1]
    assert cs.sample(np.ones((9, 40)), bitmask=np.ones((9, 0), np.int32)).tolist() == [-1] * 9


@on_cpu_drivers("call", cpu=["sample"], gpu=["filter"])
@pytest.mark.parametrize("call", ["sample", "filter"])
def test_another_axis_with_gaps(engine, call):
    x = logits((3, 600, 4))[:, ::-2]
    if call == "filter":
        result = run_filter(engine, x, axis=1, top_k=9)
        assert_filtered(*(a.swapaxes(1, 2).reshape(12, 300) for a in (result, x)), top_k=9)
    else:
        tokens = engine.run_with(cs.sample, [x], poisoned((3, 4), np.int64), axis=1, seed=1, step=0)
        rows = x.swapaxes(1, 2).reshape(12, 300)
        assert tokens.ravel().tolist() == cs.sample(rows, seed=1, step=0, device="numpy").tolist()


def test_in_place(engine):
    x, options = with_every_filter(every_kind(9000), FILTERS)
    placed = cs.to_device(x, engine.device)
    cs.filter_logits(placed, **options, out=placed, device=engine.device)
    assert_filtered(cs.to_numpy(placed), x, **options)


def test_host_arrays_go_in_batches_of_whole_rows(monkeypatch):
    x, options = with_every_filter(every_kind(1000), FILTERS)
    expected = cs.sample(x, **options, seed=1, step=0, device="numpy")
    for size in 100, 20_000:
        monkeypatch.setattr(routing, "NUMPY_BATCH_BYTES", size)
        assert cs.sample(x, **options, seed=1, step=0, device="numpy").tolist() == expected.tolist()
        assert_filtered(cs.filter_logits(x, **options, device="numpy"), x, **options)


@pytest.mark.extra
@pytest.mark.parametrize("kind", [3.0, 0.2])
@pytest.mark.parametrize(
    "filters", [(0.7, 50, 0.9, 0.0), (1.0, 0, 0.6, 0.0), (1.3, 0, 0.95, 0.02), (1.0, 700, 1.0, 0.1)]
)
def test_hugging_faces_processors_keep_the_same(engine, kind, filters):
    import torch
    import transformers as hf

    x, (temperature, top_k, top_p, min_p) = logits((8, 5000), scale=kind), filters
    steps = [hf.TemperatureLogitsWarper(temperature), hf.TopKLogitsWarper(top_k or 5000)]
    steps += [hf.TopPLogitsWarper(top_p), hf.MinPLogitsWarper(min_p)]
    theirs = hf.LogitsProcessorList(steps)(None, torch.tensor(x).double()).numpy()
    result = run_filter(engine, x, **with_every_filter(x, [filters])[1])
    np.testing.assert_allclose(result, theirs, rtol=1e-6)
