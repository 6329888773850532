"""Tokens' log-probabilities from their definition, in extended precision, with their bounds."""

import numpy as np
from cap_reference import exact_cap, log_softmax_of
from engines import poisoned
from reference import assert_within, logits, widen

import clsoftmax as cs


def exact_logprobs(
    x, tokens, axis=-1, dlogprobs=0, dentropy=0, temperature=1.0, logit_softcap=None, mask=True
):
    """The log-probabilities, the entropy and the gradient, each with its error allowed in eps.

    `tokens`, `dlogprobs` and `dentropy` have the axis.
    """
    keep, kept = np.broadcast_to(mask, x.shape), {"axis": axis, "keepdims": True}
    z, slopes, rounding = exact_cap(np.where(keep, widen(x), -np.inf), logit_softcap, x.dtype)
    with np.errstate(all="ignore"):
        log_p = log_softmax_of(z / temperature, axis)[0]
        is_empty = np.isneginf(z).all(**kept)
        p = np.where(is_empty, 0, np.exp(log_p))
        depths = np.where(p == 0, 0, -log_p)
        runner_up = np.where(p == p.max(**kept), np.inf, depths).min(
            **kept, where=p > 0, initial=np.inf
        )
        gap, rounding = np.where(np.isinf(runner_up), 0, runner_up), 2 * rounding / temperature
        entropy = (p * depths).sum(**kept)

        counted, columns = tokens != -100, np.maximum(tokens, 0).astype(np.intp)
        is_kept = np.take_along_axis(keep, columns, axis)
        found = np.where(is_kept, np.take_along_axis(log_p, columns, axis), -np.inf)
        found = np.where(counted, found, 0)
        allowed = -(16 + 2 * gap) * found + rounding * np.minimum(-found, 1)

        pulls, sizes = np.zeros_like(p), np.zeros_like(p)
        places, given = (
            [*np.indices(tokens.shape)],
            np.where(counted & is_kept, widen(dlogprobs), 0),
        )
        places[axis] = columns
        np.add.at(pulls, tuple(places), given)
        np.add.at(sizes, tuple(places), np.abs(given))
        total, size = given.sum(**kept), sizes.sum(**kept)
        by_tokens = np.where(p > 0.5, pulls - total - total * np.expm1(log_p), pulls - total * p)
        by_tokens = np.where(size == 0, 0, by_tokens + 0 * log_p.max(**kept))
        dx = by_tokens + np.where(dentropy == 0, 0, dentropy * p * (depths - entropy))
        # A lone token's pull cancels exactly against its own probability.
        scale = np.where(
            (sizes == size) & (np.sum(given != 0, **kept) == 1),
            -size * np.expm1(log_p),
            sizes + size * p,
        )
        scale = np.nan_to_num(scale) + np.abs(dentropy) * p * np.maximum(depths, entropy)
        slack = (
            32
            + 2 * gap
            + 2 * depths
            + 2 * rounding
            + 4 * np.abs(np.nan_to_num(widen(x), neginf=0)) / (logit_softcap or np.inf)
        )
        dx, dx_allowed = (
            np.where(keep, each * slopes / temperature, 0) for each in (dx, slack * scale)
        )
    return (found, allowed), (entropy, (16 + 2 * gap + 2 * rounding) * entropy), (dx, dx_allowed)


def tokens_for(shape, axis=-1, k=None, dtype=np.int64):
    """With both ends of a row, an ignored one and, in lists, some that repeat."""
    listed = [*shape]
    listed[axis] = 1 if k is None else k
    tokens = np.random.default_rng(1).integers(0, shape[axis], listed).astype(dtype)
    in_rows = np.moveaxis(tokens, axis, -1)
    in_rows[..., 2::3] = in_rows[..., :1]
    tokens.flat[:3] = [0, shape[axis] - 1, -100][: tokens.size]
    return tokens if k is not None else tokens.squeeze(axis).copy()


def _with_axis(array, x, axis):
    return array if array.ndim == x.ndim else np.expand_dims(array, axis)


def check_logprobs(engine, x, tokens, axis=-1, return_entropy=True, **options):
    real, entropies = np.float64 if x.itemsize == 8 else np.float32, []

    def with_entropy(*arrays, out, **where):
        pair = out, engine.place(poisoned(np.delete(x.shape, axis), real))[1]
        found = cs.token_logprobs(*arrays, **where, return_entropy=True, out=pair)
        entropies.append(cs.to_numpy(found[1]))
        return found[0]

    function = with_entropy if return_entropy else cs.token_logprobs
    out = engine.run_with(function, [x, tokens], poisoned(tokens.shape, real), axis=axis, **options)
    expected = exact_logprobs(x, _with_axis(tokens, x, axis), axis, **options)
    for result, each in zip([out, *entropies], expected, strict=False):
        assert_within(result, *each)
    return out


def check_logprobs_backward(engine, x, tokens, axis=-1, with_entropy=True, **options):
    real = np.float64 if x.itemsize == 8 else np.float32
    dlogprobs, out = logits(tokens.shape, real, 1, seed=2), poisoned(x.shape, x.dtype)
    pulls = (
        {"dentropy": logits(x.sum(axis, keepdims=True).shape, real, 1, 3)} if with_entropy else {}
    )
    function = cs.token_logprobs_backward
    engine.run_with(function, [dlogprobs, x, tokens], out, axis=axis, **pulls, **options)
    tokens, dlogprobs = (_with_axis(each, x, axis) for each in (tokens, dlogprobs))
    assert_within(out, *exact_logprobs(x, tokens, axis, dlogprobs, **pulls, **options)[2])
    return out
