"""Every operation and every strategy, on shapes so small that an interpreter can run them."""

import math
from dataclasses import replace
from functools import partial
from itertools import cycle, product

import numpy as np
import pytest
from activation_reference import SLOPES_FROM_Y, VALUES, exact_gradient, exact_value
from attention_reference import check_attention
from checks import (
    check_activation,
    check_fused,
    check_masked,
    check_normalize,
    check_segments_both_ways,
    check_sigmoid_loss_with_grad,
    labels_for,
    offsets_of,
    probabilities_for,
    run_activation_backward,
    some_lengths,
    some_mask,
    weights_for,
)
from coefficients_reference import check_signed_sum, coefficients_for
from divergence_reference import check_divergence, pairs_for
from engines import FromTheHost, poisoned
from logprobs_reference import check_logprobs, check_logprobs_backward, tokens_for
from loss_reference import assert_loss_right
from masked_reference import coarse
from reference import (
    BACKWARD,
    BFLOAT16,
    FORWARD,
    assert_within,
    inputs_for,
    logits,
    temperatures_for,
    widen,
)
from small_walks import AT_OTHER_WIDTHS, ENGINES, WALKS, gpu_walks
from token_reference import check_draws, check_penalties, check_top_k, every_kind, with_every_filter

import clsoftmax as cs
from clsoftmax._backends import scratch
from clsoftmax._core.operation import FUNCTIONS
from clsoftmax._host import spans
from clsoftmax._kernels.plan import thresholds


def _plain(name, engine, shape, dtype):
    x = logits(shape, dtype)
    rows = np.moveaxis(x, 1, -1)[(0,) * (x.ndim - 2)]
    rows[0, ::2], rows[1, -1] = -np.inf, np.nan
    engine.check(name, inputs_for(name, x, 1), 1, temperature=0.7)


def _masked(name, engine, shape, dtype):
    options = {"bias": coarse(shape[1:], dtype, seed=2), "mask": some_mask(shape)}
    options["temperature"] = temperatures_for(shape, 1)
    lengths = some_lengths(np.delete(shape, 1), shape[1])
    causal = len(shape) == 2
    check_masked(engine, name, coarse(shape, dtype), 1, **options, lengths=lengths, causal=causal)


def _widened(name, engine, shape, _):
    """Each row has a temperature, and the result is wider than the logits."""
    inputs, temperature = inputs_for(name, logits(shape, BFLOAT16), 1), temperatures_for(shape, 1)
    engine.check(name, inputs, 1, temperature=temperature, dtype=np.float32)


def _normalize(engine, shape, dtype):
    check_normalize(engine, (logits(shape) + 1).astype(dtype), 1)


def _loss(engine, shape, dtype):
    x, labels, out = logits(shape, dtype), labels_for(shape, 1), poisoned((), np.float32)
    engine.run_with(cs.cross_entropy, [x, labels], out, axis=1)
    assert_loss_right(out, None, x, labels, axis=1)


def _loss_with_gradient(engine, shape, dtype):
    options = {"weight": weights_for(shape[1], dtype), "label_smoothing": 0.1, "z_loss": 1e-3}
    options["temperature"] = temperatures_for(shape, 1)
    check_fused(engine, logits(shape, dtype), labels_for(shape, 1), axis=1, **options)


def _gradient_of_loss(engine, shape, dtype):
    x, target, out = logits(shape, dtype), probabilities_for(shape, dtype), poisoned(shape, dtype)
    engine.run_with(partial(cs.cross_entropy_backward, 2.0), [x, target], out, axis=1)
    assert_loss_right(None, out, x, target, axis=1, dloss=2.0)


def _attention(engine, shape, dtype):
    x, window = np.moveaxis(logits(shape, dtype), 1, -1), shape[1] // 3
    check_attention(engine, "softmax", x, causal=True, window=window, softcap=5.0, sink=1.0)


def _coefficients(engine, shape, dtype):
    check_signed_sum(engine, logits(shape, dtype), coefficients_for(shape, dtype), 1)


def _divergence(wrt, engine, shape, dtype):
    check_divergence(engine, *pairs_for(shape, 1, dtype), 1, wrt, temperature=0.7)


def _logprobs(check, engine, shape, dtype):
    options = {"logit_softcap": 5.0, "mask": some_mask(shape)}
    check(engine, logits(shape, dtype), tokens_for(shape, 1, 4), 1, **options)


ROW_CHECKS = {name: partial(_plain, name) for name in FORWARD + BACKWARD} | {
    "masked_softmax": partial(_masked, "softmax"),
    "masked_log_softmax_backward": partial(_masked, "log_softmax_backward"),
    "entropy": partial(_plain, "entropy"),
    "entropy_backward": partial(_widened, "entropy_backward"),
    "normalize": _normalize,
    "cross_entropy": _loss,
    "cross_entropy_with_grad": _loss_with_gradient,
    "cross_entropy_backward": _gradient_of_loss,
    "attention": _attention,
    "coefficients": _coefficients,
    "kl_divergence": partial(_divergence, None),
    "kl_divergence_backward": partial(_divergence, "q"),
    "token_logprobs": partial(_logprobs, check_logprobs),
    "token_logprobs_backward": partial(_logprobs, check_logprobs_backward),
}
# The operations of a family walk memory much alike, so they take the walks in turn.
FAMILIES = [
    ["log_softmax", "entropy", "token_logprobs", "coefficients"],
    ["softmax_backward", "log_softmax_backward"],
    ["logsumexp_backward", "entropy_backward", "token_logprobs_backward"],
    ["kl_divergence", "kl_divergence_backward", "attention"],
]


def test_every_function_in_the_registry_is_here():
    elsewhere = {"activate", "activate_gated", "sigmoid_cross_entropy"}
    elsewhere |= {f"segment_{name}" for name in FORWARD}
    for name, function in FUNCTIONS.items():
        checks_both = name == "normalize" or name in elsewhere
        assert name in {*ROW_CHECKS, *elsewhere}
        assert checks_both or function.backward.__name__ in ROW_CHECKS


def _pairs():
    for turn, walk in enumerate(WALKS):
        families = FAMILIES * walk.engine.on_a_cpu_driver
        waiting = {name for each in families for name in each if name != each[turn % len(each)]}
        yield from ((walk, name) for name in ROW_CHECKS if name not in waiting)
    # Wide subgroups compile too slowly for all pairs. Each size gets every walk and operation.
    for turn, engine in enumerate(AT_OTHER_WIDTHS):
        walks = list(gpu_walks(engine))
        yield from product(walks, ["softmax"])
        for place, operation in enumerate(name for name in ROW_CHECKS if name != "softmax"):
            yield walks[(place + 3 * turn) % len(walks)], operation


@pytest.mark.parametrize(("walk", "operation"), list(_pairs()), indirect=["walk"], ids=str)
def test_rows(walk, operation, ran):
    ROW_CHECKS[operation](walk.engine, walk.shape, np.float32)
    if operation == "softmax":  # The others may need more room, and then get the next strategy.
        assert {step.strategy.split("/")[0] for step in ran()} == {walk.strategy}


@pytest.mark.parametrize("dtype", [np.float16, BFLOAT16, np.float64])
def test_other_dtypes(walk, dtype):
    ROW_CHECKS["softmax"](walk.engine, walk.shape, dtype)


def test_rows_of_several_axes(engine):
    engine.check("softmax", [logits((29, 3, 11))], (0, 2))


SEGMENTS = [("logsumexp", ()), ("log_softmax", (5,)), ("softmax", ()), ("softmax", (5,))]


@pytest.mark.parametrize(
    ("engine", "name", "after"),
    [(engine, *case) for engine in ENGINES for case in SEGMENTS]
    + [(engine, *case) for engine, case in zip(AT_OTHER_WIDTHS, cycle(SEGMENTS))],
    indirect=["engine"],
    ids=str,
)
def test_segments(engine, name, after):
    offsets = offsets_of([3, 0, 1, 40, *[2] * 20, 4500 // math.prod(after), 0, 7])
    temperature = np.float32([0.5, 1, 2, 4, 0.25]) if after else 1.0
    check_segments_both_ways(engine, logits((offsets[-1], *after)), offsets, 0, temperature, name)


@pytest.mark.parametrize("name", VALUES)
def test_activations(engine, name):
    x, dy = logits(1001), logits(1001, scale=1, seed=1)
    x[:3] = np.inf, -np.inf, np.nan
    y = check_activation(engine, name, x)
    for source, at in [("x", x), ("y", y)][: 1 + (name in SLOPES_FROM_Y)]:
        dx = run_activation_backward(engine, name, dy, source, at)
        assert_within(dx, *exact_gradient(name, dy, source, at))


@pytest.mark.parametrize("length", [96, 263])
def test_a_traced_gate_on_halves_and_a_bias(engine, length):
    silu = cs.activation(lambda x, beta=1: x * cs.activate(beta * x, "sigmoid"))
    x, up = np.split(logits((5, 2 * length)), 2, axis=1)
    dy, bias = logits(x.shape, seed=1), logits(length, seed=2)
    y = engine.run_with(silu, [x], poisoned(x.shape, x.dtype), bias=bias)
    assert_within(y, *exact_value("silu", x + bias))
    y, allowed = exact_value("silu", x)
    gated = engine.run_with(cs.activate_gated, [x, up], poisoned(x.shape, x.dtype), activation=silu)
    assert_within(gated, y * up, allowed * np.abs(up))
    dx, dup = cs.activate_gated_backward(*(engine.place(a)[1] for a in (dy, x, up)), silu)
    assert_within(cs.to_numpy(dx), *exact_gradient("silu", widen(dy) * up, "x", x))
    assert_within(cs.to_numpy(dup), y * dy, allowed * np.abs(dy))


def test_gradients_over_interleaved_inputs(engine):
    both, dy = logits(2 * 263), logits(263, seed=1)
    whole = engine.place(both)[0]
    pair = [engine.laid_out(whole, both[i::2], 4 * i) for i in (0, 1)]
    cs.activate_gated_backward(engine.place(dy)[1], *pair, "linear", out=pair)
    swapped = widen(both.reshape(-1, 2)[:, ::-1]) * dy[:, None]
    assert_within(cs.to_numpy(whole), swapped, np.abs(swapped))


@pytest.mark.parametrize(("rows", "reduction"), [(1, "sum"), (19, "mean"), (2, "none")])
def test_the_sigmoid_loss(engine, rows, reduction):
    x, options = logits((rows, 263)), {"pos_weight": weights_for(263, np.float32)}
    target = (logits(x.shape, seed=1) > 0).astype(np.float32)
    check_sigmoid_loss_with_grad(engine, x, target, **options, reduction=reduction)


@pytest.fixture
def token_engine(engine, monkeypatch):
    """With little room, short rows take two launches and several passes."""
    if engine.on_pocl:
        pytest.skip("it cannot build a GPU's in good time, and tests/tokens has the rest")
    monkeypatch.setattr(thresholds, "CHOOSING_GROUPS", ((256, 32),))
    for name, most in ("MOST_LISTED", 32), ("MOST_KEPT_SUMMARIES", 2), ("MOST_COUNTS", 256):
        monkeypatch.setattr(thresholds, name, most)
    with engine.disguised():  # Earlier plans must go, and so must these.
        yield engine


@pytest.mark.parametrize(("length", "dtype"), [(203, np.float32), (700, BFLOAT16)])
def test_drawing_tokens(token_engine, length, dtype):
    filters = [(1, 0, 0.6, 0), (2, 4, 0.9, 0), (1, 100, 0.2, 0.01)]
    x, options = with_every_filter(every_kind(length, dtype)[::2], filters)
    check_draws(token_engine, x, **options)


@pytest.mark.parametrize(("length", "dtype"), [(64, np.float64), (700, np.float32)])
def test_the_top_tokens(token_engine, length, dtype):
    x = every_kind(length, dtype)[:4]
    x[0, 7] = np.nan
    check_top_k(token_engine, x, 3)
    check_top_k(token_engine, x, 50, "renormalized")


def test_penalizing_tokens(token_engine):
    tokens = np.arange(-2, 298).reshape(2, -1) ** 3 % 700
    check_penalties(token_engine, logits((2, 700)), tokens, 1.25, 0.5, 0.25)


def test_halves_of_a_host_array(engine, monkeypatch):
    monkeypatch.setattr(spans, "_LEAST_BYTES", 0)
    both, dy = logits((5, 526))[1:], logits((4, 263), seed=1)
    pair = np.split(both, 2, axis=1)
    swapped = widen(np.array(pair[::-1])) * dy
    cs.activate_gated_backward(dy, *pair, "linear", out=pair, device=engine.device)
    assert_within(np.array(pair), swapped, np.abs(swapped))


@pytest.mark.parametrize("operation", ROW_CHECKS)
def test_rows_larger_than_a_buffer(engine, operation, monkeypatch, ran):
    adapter = engine.context.adapter
    monkeypatch.setattr(adapter, "limits", replace(adapter.limits, max_buffer=2**13))
    monkeypatch.setattr(scratch, "_LEAST_BYTES", 2**10)
    ROW_CHECKS[operation](FromTheHost(engine.device), (3, 2048), np.float32)
    assert len(ran()) > 3
