"""Masks by way of the plain definitions: -inf goes in, and the removed positions are replaced."""

import numpy as np
from reference import REDUCING, assert_within, exact, logits


def kept(shape, axis=-1, mask=True, causal=False, lengths=None, window=None, **_):
    keep = np.ones(shape, bool) & mask
    if causal:
        by_lengths = causal == "lengths" and lengths is not None
        keys = np.asarray(lengths)[..., None] if by_lengths else shape[-1]
        behind = np.arange(shape[-2])[:, None] + keys - shape[-2] - np.arange(shape[-1])
        keep &= (behind >= 0) & (behind < (window or np.inf))
    if lengths is not None:
        rows = np.moveaxis(keep, axis, -1)
        rows &= np.arange(shape[axis]) < np.asarray(lengths)[..., None]
    return keep


def exact_masked(name, inputs, axis=-1, temperature=1.0, bias=None, groups=1, **masks):
    shape = inputs[-1].shape
    keep = kept(shape, axis, **masks)
    *dy, x = (array.astype(np.float64) for array in inputs)
    slope = 1.0
    if bias is not None:
        slope = 1 / temperature if dy else 1.0
        x, temperature = x / temperature + np.asarray(bias).astype(np.float64), 1.0
    x = np.where(keep, x, 0 if name == "softmax_backward" else -np.inf)
    if dy and name.removesuffix("_backward") not in REDUCING:
        dy = [np.where(keep, dy[0], 0)]
    tables = [*dy, x]
    if groups > 1:
        axis %= len(shape)
        tables = [t.reshape(*shape[:axis], groups, -1, *shape[axis + 1 :]) for t in tables]
        temperature = np.expand_dims(temperature, axis) if np.ndim(temperature) else temperature
        axis += 1

    expected, allowed = exact(name, tables, axis, temperature)
    if name in REDUCING:
        return expected, allowed
    removed = -np.inf if name == "log_softmax" else 0
    expected = np.where(keep, slope * expected.reshape(shape), removed)
    return expected, np.where(keep, slope * allowed.reshape(shape), 0)


def assert_masked_right(name, result, inputs, axis=-1, **options):
    assert_within(result, *exact_masked(name, inputs, axis, **options))


def coarse(shape, dtype=np.float32, seed=0):
    """Logits that add without rounding, and so are held to the bounds of plain ones."""
    return (np.round(logits(shape, seed=seed, scale=2.0) * 8) / 8).astype(dtype)


def masked_inputs(name, x, axis=-1, **options):
    """What a function takes after a forward pass on `x`, with junk where it must not look."""
    keep = kept(x.shape, axis, **options)
    junk = np.resize([np.nan, np.inf, 6e4], x.shape).astype(x.dtype)
    if not name.endswith("_backward"):
        return [np.where(keep, x, junk)]
    if name.removesuffix("_backward") in REDUCING:
        return [logits(x.sum(axis).shape, x.dtype, 1, seed=1), np.where(keep, x, junk)]
    y = exact_masked(name.removesuffix("_backward"), [x], axis, **options)[0]
    dy = logits(x.shape, x.dtype, 1, seed=1)
    return [np.where(keep, array.astype(np.float64).astype(x.dtype), junk) for array in (dy, y)]
