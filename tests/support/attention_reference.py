"""Softmax and its relatives with a cap, a sink and a window, from their definitions."""

import numpy as np
from cap_reference import exact_cap, log_softmax_of
from engines import poisoned
from masked_reference import kept
from reference import assert_within, logits, widen

import clsoftmax as cs


def exact_attention(
    name, x, dy, axis=-1, temperature=1.0, bias=0, softcap=None, sink=None, **masks
):
    """The result and its bound in eps. A backward function's `y` is the exact one."""
    keep = kept(x.shape, axis, **masks)
    scaled = np.where(keep, widen(x), 0) / temperature
    z, slopes, rounding = exact_cap(scaled, softcap, x.dtype)
    z, sink = np.where(keep, z + bias, -np.inf), -np.inf if sink is None else widen(sink)
    log_p, log_sum = log_softmax_of(z, axis, sink)
    with np.errstate(all="ignore"):
        log_p = np.where(keep, log_p, -np.inf)
        p, largest = np.exp(log_p), np.abs(z).max(where=np.isfinite(z), initial=0)
        slack = 32 + 2 * rounding + 4 * largest - 2 * np.where(p > 0, log_p, 0)
        if name == "softmax":
            return p, slack * p
        if name == "log_softmax":
            return log_p, slack * np.minimum(-log_p, 1) - 16 * log_p
        if name == "logsumexp":
            return log_sum, 32 + rounding + 4 * largest + 16 * np.abs(log_sum)

        pull = widen(dy) if name == "logsumexp_backward" else np.where(keep, widen(dy), 0)
        pull = pull * p if name != "log_softmax_backward" else pull
        shared = 0 if name == "logsumexp_backward" else p * pull.sum(axis, keepdims=True)
        size = np.abs(pull) + p * np.abs(pull).sum(axis, keepdims=True)
        if name != "logsumexp_backward" and x.itemsize == 2:  # Its `y` has been rounded.
            slack = slack * 2**12
        slack = slack + 4 * np.abs(scaled) / (softcap or np.inf)
        factor = slopes / temperature
        return np.where(keep, (pull - shared) * factor, 0), np.where(keep, slack * size * factor, 0)


def check_attention(engine, name, x, axis=-1, **options):
    """Options for each row keep the axis. Positions that are removed hold junk."""
    forward, rows = name.removesuffix("_backward"), x.sum(axis, keepdims=True).shape
    dy = logits(rows if forward == "logsumexp" else x.shape, x.dtype, scale=1, seed=1)
    expected = exact_attention(name, x, dy, axis, **options)
    junk = np.resize([np.nan, np.inf, 6e4], x.shape).astype(x.dtype)
    inputs = [np.where(kept(x.shape, axis, **options), x, junk)]
    if forward == "logsumexp":
        inputs, options = [dy] * (name != forward) + inputs, options | {"keepdims": True}
    elif name != forward:
        y = exact_attention(forward, x, None, axis, **options)[0].astype(np.float64)
        options = {key: each for key, each in options.items() if key not in ("bias", "sink")}
        inputs, options = [dy, y.astype(x.dtype)], options | {"x": inputs[0]}
    out = poisoned(rows if name == "logsumexp" else x.shape, x.dtype)
    engine.run_with(getattr(cs, name), inputs, out, axis=axis, **options)
    assert_within(out, *expected)
    return out
