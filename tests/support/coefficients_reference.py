"""Sums with coefficients, in extended precision. Their bounds grow with what cancels."""

import math

import ml_dtypes
import numpy as np
from engines import poisoned
from reference import assert_within, logits, widen

import clsoftmax as cs


def coefficients_for(shape, dtype=np.float32):
    b = logits(shape, scale=1, seed=5) + 0.5
    return np.where(abs(b) < 0.2, 0, b).astype(dtype)


def beyond_the_range(length, dtype=np.float32):
    """Logits and coefficients. In most rows, the last logit is greatest and has the least one."""
    info = ml_dtypes.finfo(dtype)
    least, most, lowest = 4 * float(info.tiny), float(info.max) / 4, float(info.min)
    span, coarse = math.log(most) - math.log(least), 64 / float(info.eps)
    rows = [  # A logit and a coefficient for most columns, and for the last.
        (0, most, 0, most),
        (-10, least, 0, least),
        (-span - math.log(length), -most, 0, least),
        (-span / 2, most, 0, least),
        (lowest, most, 0, least),
        (lowest, -most, lowest, most),
        (4 * coarse, most, 4 * coarse, -most),
        (4 * coarse - 128, -most, 4 * coarse, least),
    ]
    columns = np.repeat(np.reshape(rows, (-1, 2, 2)), [length - 1, 1], axis=1)
    b = columns[..., 1] * np.random.default_rng(0).uniform(1, 2, length)
    return columns[..., 0].astype(dtype), b.astype(dtype)


def _terms(x, b, axis, temperature=1.0, mask=True, sink=-np.inf):
    """The greatest logit, each term and the sum against it, and the error of the sum in eps."""
    kept = (b != 0) & mask
    z = np.where(kept, widen(x) / temperature, -np.inf)
    top = np.maximum(z.max(axis, keepdims=True), sink)
    depths = np.where(kept, top - z, 0)
    terms, own = np.where(kept, widen(b) * np.exp(-depths), 0), np.exp(sink - top)
    errors = ((16 + 2 * depths) * np.abs(terms)).sum(axis, keepdims=True) + 16 * own
    return top, terms, terms.sum(axis, keepdims=True) + own, errors, depths


def assert_signed_sum_right(result, sign, x, b, axis=-1, **options):
    with np.errstate(all="ignore"):
        top, _, total, errors, _ = _terms(x, b, axis, **options)
        expected = np.where(total == 0, -np.inf, top + np.log(np.abs(total)))
        allowed = 16 * (np.abs(top) + np.abs(expected)) + errors / np.abs(total)
    if sign is None:
        expected = np.where(total < 0, np.nan, expected)
    else:
        assert_within(sign, np.sign(total), 0)
    assert_within(result, expected, allowed)


def check_signed_sum(engine, x, b, axis=-1, **options):
    out, signs = poisoned(x.any(axis).shape, x.dtype), []

    def call(x, out, **others):
        signs.append(engine.place(poisoned(out.shape, x.dtype))[1])
        return cs.logsumexp(x, **others, return_sign=True, out=(out, signs[0]))[0]

    engine.run_with(call, [x], out, axis=axis, b=b, **options)
    assert_signed_sum_right(out, cs.to_numpy(signs[0]), x, b, axis, **options)


def check_signed_sum_backward(engine, x, b, axis=-1, **options):
    dy = logits(x.sum(axis).shape, x.dtype, scale=1, seed=1)
    dx = engine.call("logsumexp_backward", [dy, x], axis, b=b, **options)
    with np.errstate(all="ignore"):
        _, terms, total, errors, depths = _terms(x, b, axis, **options)
        shares = np.where(terms == 0, 0, terms / total) / options.get("temperature", 1)
        expected = np.expand_dims(dy, axis).astype(np.float64) * shares
        least, whole = (2.0**-120, 2.0**52) if x.itemsize == 8 else (2.0**-58, 2.0**23)
        may_vanish = (abs(terms / total) < least) & (abs(widen(b)) > 2.0**50)
        allowed = 16 + 2 * depths + errors / np.abs(total) + whole * may_vanish
        assert_within(dx, expected, np.abs(expected) * allowed)
