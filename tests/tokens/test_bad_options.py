"""A bad option on the host is refused by name, before anything is written."""

import numpy as np
import pytest

import clsoftmax as cs

X = np.zeros((2, 2, 5), np.float32)
ROWS = np.ones((2, 2))


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        *[("temperature", t, ValueError) for t in (-1, np.nan, np.inf, -ROWS, np.nan * ROWS)],
        *[("top_k", k, ValueError) for k in (-1, 2**63, [[0, -1]])],
        *[("top_k", k, TypeError) for k in (1.5, 2.0, True, "5", ROWS, ROWS > 0)],
        *[("top_p", p, ValueError) for p in (-0.1, 1.1, np.nan, 2 * ROWS, [0.5] * 3, [0.5] * 2)],
        *[("top_p", p, TypeError) for p in ("0.9", True, ROWS > 0)],
        *[("min_p", p, ValueError) for p in (-0.1, 2, [[np.nan, 1]])],
        *[("logit_softcap", cap, ValueError) for cap in (0, -1, np.inf, 1e300)],
        ("logit_bias", X > 0, TypeError),
        ("logit_bias", np.zeros(4), ValueError),
        ("mask", np.ones(5), TypeError),
        *[("bitmask", np.ones(1, t), TypeError) for t in (bool, np.int64, np.uint8, np.float32)],
        *[("bitmask", np.ones(s, np.int32), ValueError) for s in [(), (3, 1), (2, 1), (1,) * 4]],
        ("seed", 2**64, ValueError),
        *[("seed", seed, TypeError) for seed in (0.5, ROWS, np.random.default_rng(0))],
        ("step", None, ValueError),
        ("step", 0.5, TypeError),
        *[("logprob", each, ValueError) for each in (True, "raw", ["filtered"])],
        *[("axis", axis, ValueError) for axis in (None, (1, 2))],
    ],
    ids=lambda value: str(value)[:20],
)
def test_sample(device, name, value, error):
    x, out = cs.to_device(X, device), cs.to_device(np.full((2, 2), 7), device)
    if name in ("mask", "logit_bias"):
        value = cs.to_device(value, device)
    with pytest.raises(error, match=name), cs.record() as launches:
        cs.sample(x, **{"seed": 0, "step": 0, name: value}, out=out, device=device)
    assert (launches, cs.to_numpy(out).tolist()) == ([], [[7, 7]] * 2)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: cs.sample(X, 1, bitmask=np.int32([1])), ValueError, "bitmask needs the last axis"),
        (lambda: cs.sample(X, out=np.zeros((2, 2), np.int32)), TypeError, "result is int64"),
        (lambda: cs.sample(X, logprob="filtered", out=ROWS), TypeError, "out must be a pair"),
        (lambda: cs.sample(np.broadcast_to(0.0, 2**31)), ValueError, "rows of up to 2147482624"),
        (lambda: cs.penalize(X, [0.0]), TypeError, "tokens has dtype float64"),
        (lambda: cs.penalize(X, [[0], [1]]), ValueError, r"tokens .* reshape it to \(2, 1, 1\)"),
        (lambda: cs.penalize(X, [0], repetition=0), ValueError, "repetition must be positive"),
        (lambda: cs.penalize(X, [0], repetition=-ROWS), ValueError, "repetition holds -1.0"),
        (lambda: cs.penalize(X, [0], frequency=np.inf), ValueError, "frequency must be finite"),
        (lambda: cs.penalize(X, [0], presence=None), TypeError, "presence must be"),
        (lambda: cs.penalize(X[0], [[0, 1], [2]]), ValueError, "pad the shorter ones with -1"),
        (lambda: cs.sample(X, bitmask=[2**32]), ValueError, "must be words of 32 bits"),
        (lambda: cs.top_k(X, 6), ValueError, "k=6 must be from 0 to 5"),
        (lambda: cs.top_k(X, -1), ValueError, "k=-1 must be from 0 to 5"),
        (lambda: cs.top_k(X, 2.0), TypeError, "k must be an int"),
        (lambda: cs.top_k(X, 2, values="probs"), ValueError, "values='probs' is unknown"),
        (lambda: cs.top_k(X, 2, temperature=0), ValueError, "temperature must be a positive"),
    ],
)
def test_the_others(call, error, text):
    with pytest.raises(error, match=text):
        call()
