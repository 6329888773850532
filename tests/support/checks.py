"""For each family of operations: operands, and a call on an engine that is judged."""

from functools import partial

import numpy as np
from activation_reference import exact_value
from engines import poisoned
from loss_reference import assert_loss_right
from masked_reference import assert_masked_right, masked_inputs
from reference import (
    FORWARD,
    REDUCING,
    assert_right,
    assert_within,
    exact_in_segments,
    logits,
    widen,
)
from sigmoid_loss_reference import assert_sigmoid_loss_right

import clsoftmax as cs


def some_mask(shape, seed=0):
    return np.random.default_rng(seed).random(shape) < 0.7


def some_lengths(shape, longest, dtype=np.int32):
    lengths = np.random.default_rng(0).integers(0, longest + 1, shape).astype(dtype)
    lengths.flat[:4] = [longest, 0, 1, longest - 1][: lengths.size]
    return lengths


def taken_by(name, options):
    takes_bias = name not in ["softmax_backward", "log_softmax_backward"]
    return {key: value for key, value in options.items() if key != "bias" or takes_bias}


def check_masked(engine, name, x, axis=-1, **options):
    inputs = masked_inputs(name, x, axis, **options)
    out = poisoned(x.sum(axis).shape if name in REDUCING else x.shape, x.dtype)
    options = taken_by(name, options)
    engine.run_with(getattr(cs, name), inputs, out, axis=axis, **options)
    assert_masked_right(name, out, inputs, axis, **options)
    return out


def offsets_of(sizes, dtype=np.int64):
    return np.concatenate([[0], np.cumsum(sizes)]).astype(dtype)


def check_segments(engine, name, inputs, offsets, axis=-1, temperature=1.0, out=None):
    expected, allowed = exact_in_segments(name, inputs, offsets, axis, temperature)
    out = poisoned(expected.shape, inputs[-1].dtype) if out is None else out
    engine.call(f"segment_{name}", [*inputs, offsets], axis, out=out, temperature=temperature)
    assert_within(out, expected, allowed)
    return out


def segment_inputs(name, x, offsets, axis=-1, temperature=1.0):
    """What a function takes, when the forward pass was on `x`."""
    if name in FORWARD:
        return [x]
    y = exact_in_segments(name.removesuffix("_backward"), [x], offsets, axis, temperature)[0]
    y = np.ascontiguousarray(y.astype(np.float64).astype(x.dtype))
    return [logits(y.shape, x.dtype, scale=1, seed=1), x if name == "logsumexp_backward" else y]


def check_segments_both_ways(engine, x, offsets, axis=-1, temperature=1.0, name="softmax"):
    y = check_segments(engine, name, [x], offsets, axis, temperature)
    inputs = [logits(y.shape, x.dtype, scale=1, seed=1), x if name == "logsumexp" else y]
    check_segments(engine, f"{name}_backward", inputs, offsets, axis, temperature)


def run_normalize(engine, x, axis=-1, **options):
    sums = []

    def call(x, **where):
        result = cs.normalize(x, axis, **options, **where)
        sums.append(cs.to_numpy(result.sums))
        return result.y

    return engine.run(call, [x], poisoned(x.shape, x.dtype)), sums[0]


def check_normalize(engine, x, axis):
    y, sums = run_normalize(engine, x, axis)
    assert_right("normalize", y, [x], axis)
    expected = widen(x).sum(axis)
    assert sums.shape == expected.shape
    assert sums.dtype == (np.float64 if x.dtype == np.float64 else np.float32)
    assert_within(sums, expected, 2 * np.abs(expected))
    inputs = [logits(x.shape, x.dtype, scale=1, seed=1), y, sums]
    assert_right(
        "normalize_backward", engine.call("normalize_backward", inputs, axis), inputs, axis
    )


def labels_for(shape, axis=-1, dtype=np.int64):
    classes, rows = shape[axis], np.delete(shape, axis)
    labels = np.random.default_rng(1).integers(0, classes, rows).astype(dtype)
    labels.flat[:6] = [0, classes - 1, 1, -100, classes - 2, 3][: labels.size]
    return labels


def probabilities_for(shape, dtype=np.float32):
    rng = np.random.default_rng(1)
    return (rng.random(shape) * (rng.random(shape) < 0.8)).astype(dtype)  # They need not sum to 1.


def weights_for(classes, dtype=np.float32):
    return (np.random.default_rng(2).random(classes) + 0.1).astype(dtype)


def check_fused(engine, x, target, **options):
    losses = []

    def fused(*arrays, **where):
        loss, gradient = cs.cross_entropy_with_grad(*arrays, **where)
        losses.append(cs.to_numpy(loss))
        return gradient

    gradient = engine.run_with(fused, [x, target], poisoned(x.shape, x.dtype), **options)
    assert losses[0].dtype == (np.float64 if x.dtype == np.float64 else np.float32)
    assert_loss_right(losses[0], gradient, x, target, **options)
    return losses[0], gradient


def check_sigmoid_loss_with_grad(engine, x, target, **options):
    losses = []

    def call(*inputs, **others):
        loss, gradient = cs.sigmoid_cross_entropy_with_grad(*inputs, **others)
        losses.append(cs.to_numpy(loss))
        return gradient

    gradient = engine.run_with(call, [x, target], poisoned(x.shape, x.dtype), **options)
    assert losses[0].dtype == (np.float64 if x.dtype == np.float64 else np.float32)
    assert_sigmoid_loss_right(losses[0], gradient, x, target, **options)


def check_activation(engine, name, x, out=None):
    out = poisoned(x.shape, x.dtype) if out is None else out
    engine.run(partial(cs.activate, activation=name), [x], out)
    assert_within(out, *exact_value(name, x))
    return out


def run_activation_backward(engine, name, dy, source, at, out=None, **options):
    def call(dy, at, **where):
        return cs.activate_backward(dy, name, **{source: at}, **options, **where)

    return engine.run(call, [dy, at], poisoned(at.shape, at.dtype) if out is None else out)
