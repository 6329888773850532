"""The KL divergence from its definition, in extended precision, with the documented bounds."""

import numpy as np
from engines import poisoned
from reference import assert_within, exact, logits, widen

import clsoftmax as cs


def _expm1_less_u(u):
    series = sum(u**k / np.prod(widen(range(1, k + 1))) for k in range(2, 12))
    return np.where(np.abs(u) < 0.01, series, np.expm1(u) - u)


def exact_divergence(p_logits, q_logits, axis=-1, temperature=1.0, mask=True, dy=1.0):
    """The divergence and the gradients for P and Q, each with the error allowed in units of eps."""
    a, b = (np.where(mask, each.astype(np.float64), -np.inf) for each in (p_logits, q_logits))
    kept = {"axis": axis, "keepdims": True}
    with np.errstate(all="ignore"):
        is_empty = np.isneginf(a).all(**kept)
        is_spoilt = ~((a < np.inf) & (b < np.inf)).all(**kept)
        is_infinite = (np.isneginf(b) & (a > -np.inf)).any(**kept)
        log_p, log_q = (exact("log_softmax", [each], axis, temperature)[0] for each in (a, b))
        p, q = np.exp(log_p), np.exp(log_q)

        def mean(terms):
            return np.where(p > 0, p * terms, 0).sum(**kept)

        # log(q / p) comes from the logits' own differences, so that it keeps their digits.
        apart = (widen(b) - widen(a)) / temperature
        offset = (widen(b.max(**kept)) - a.max(**kept)) / temperature
        u = apart - offset
        growth = np.where(np.abs(u) < 1, p * np.expm1(u), 0).sum(**kept)
        is_near = np.where(p > 0, np.abs(u) < 1, q == 0).all(**kept)
        ratios = np.where(is_near, u - np.log1p(growth), log_q - log_p)
        terms = np.where(np.abs(ratios) < 1, p * _expm1_less_u(ratios), q - p - p * ratios)
        divergence = np.where(p > 0, terms, q).sum(**kept)

        depths = -np.where(p > 0, log_p, 0) - np.where(q > 0, log_q, 0)
        rounding = np.minimum(np.abs(offset), depths) + np.abs(u)  # That of each u, in eps.
        factor = 32 + 2 * depths
        sizes = np.maximum(p, q) * np.minimum(np.abs(u), 1)
        spread = np.where(p > 0, factor * np.maximum(sizes * np.minimum(np.abs(u), 1), terms), 0)
        allowed = (spread + np.where(p > 0, 4 * sizes * rounding, factor * q)).sum(**kept)

        slack = np.where(p > 0, factor * np.abs(u) + 4 * rounding, 0)
        scale = np.abs(dy) / temperature
        dp = np.where(p > 0, p * (-ratios - divergence), 0)
        dp_allowed = p * (slack + factor * mean(np.abs(u)) + mean(slack)) * scale
        info = np.finfo(np.float64 if p_logits.itemsize == 8 else np.float32)
        flushed = np.where(p < info.tiny, np.abs(np.nan_to_num(dp)) / info.eps, 0)
        dp_allowed += flushed * scale
        dq = np.where(np.abs(ratios) < 1, p * np.expm1(ratios), q - p)
        larger, most = np.maximum(p, q), np.where(p > 0, np.minimum(slack, 2 * factor), factor)
        dq_allowed = larger * (most + (larger * most).sum(**kept)) * scale

        divergence = np.where(is_empty, 0, np.where(is_infinite, np.inf, divergence))
        dp = np.where(is_infinite & (p > 0), np.nan, dp)
        dp, dq = (np.where(is_spoilt, np.nan, np.where(is_empty, 0, each)) for each in (dp, dq))
        dp, dq = (np.where(mask & (dy != 0), each * dy / temperature, 0) for each in (dp, dq))
    results = np.where(is_spoilt, np.nan, divergence), dp, dq
    bounds = allowed, dp_allowed, dq_allowed
    return dict(zip([None, "p", "q"], zip(results, bounds, strict=True), strict=True))


def check_divergence(engine, p, q, axis=-1, wrt=None, offset_by=0, **options):
    """With `wrt`, the gradient. `offset_by` is how far a probable logit differs beyond the rest."""
    rows, real = np.delete(p.shape, axis), np.float64 if p.itemsize == 8 else np.float32
    dy = logits(rows, real, scale=1, seed=3)
    expected, allowed = exact_divergence(p, q, axis, **options, dy=np.expand_dims(dy, axis))[wrt]
    if np.any(offset_by):
        temperature = options.get("temperature", 1.0)
        s = np.minimum(offset_by / temperature, 1)
        pull = exact("softmax", [p], axis, temperature)[0] * np.abs(np.expand_dims(dy, axis))
        allowed = allowed + 32 * s * (pull / temperature if wrt else s)
    if wrt:
        function, out = cs.kl_divergence_backward, poisoned(p.shape, p.dtype)
        engine.run_with(function, [dy, p, q], out, axis=axis, wrt=wrt, **options)
    else:
        out = engine.run_with(cs.kl_divergence, [p, q], poisoned(rows, real), axis=axis, **options)
        assert not (out < 0).any()
    assert_within(out, expected, allowed)
    return out


def pairs_for(shape, axis=-1, dtype=np.float32):
    """Rows that are far apart, and nearly equal, in turn."""
    p = logits(shape)
    rows = np.expand_dims(np.indices(np.delete(shape, axis)).sum(0), axis)
    q = p + logits(shape, scale=1, seed=1) * np.float32([3, 1e-3, 0.1])[rows % 3]
    return p.astype(dtype), q.astype(dtype)
