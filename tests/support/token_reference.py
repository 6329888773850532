"""What the filters keep and what top_k gives, by sorting whole rows in extended precision."""

from functools import partial

import numpy as np
from engines import poisoned
from reference import WIDE, assert_within, logits, widen

import clsoftmax as cs

ROUNDING = 1e-5  # How far a kernel's cut may be from the exact one, as a share of the probability.
KINDS = "peaked", "flat", "equal", "tied", "sparse", "rising"


def rows_of(kind, shape, dtype=np.float32):
    x = logits(shape, np.float64, scale=1)
    return {
        "peaked": 3 * x,
        "flat": 10 + x / 64,
        "equal": np.full(shape, -2.5),
        "tied": x.round(),
        "sparse": np.where(x >= x.max(-1, keepdims=True) - 1, x, -np.inf),
        "rising": np.sort(x),
    }[kind].astype(dtype)


def every_kind(length, dtype=np.float32, each=1):
    return np.concatenate([rows_of(kind, (each, length), dtype) for kind in KINDS])


def with_every_filter(x, filters):
    """Each row of `x` with each (temperature, k, p, min_p), so that one kernel serves them all."""
    columns = [np.tile(column, len(x)) for column in zip(*filters, strict=True)]
    types = {"temperature": "f4", "top_k": "i4", "top_p": "f4", "min_p": "f4"}
    options = {n: each.astype(t) for (n, t), each in zip(types.items(), columns, strict=True)}
    return x.repeat(len(filters), 0), options


def _each_row(x, options):
    columns = [np.broadcast_to(each, len(x)) for each in options.values()]
    for i, row in enumerate(widen(x)):
        yield row, {name: column[i] for name, column in zip(options, columns, strict=True)}


def _ranked(row):
    return np.lexsort((-row, ~np.isnan(row)))


def _count(row, slack, temperature=1, top_k=0, top_p=1, min_p=0):
    """How many of the first in rank stay."""
    first = row[_ranked(row)][: top_k or None]
    weights = np.exp((first - first[0]) / WIDE(temperature or 1))
    stay = (first > -np.inf) & (weights >= min_p * (1 - slack))
    if top_p < 1:
        stay &= np.cumsum(weights) - weights < (top_p + slack) * weights.sum()
    return max(stay.sum(), 1) if temperature else 1


def kept_by(row, **filters):
    return _ranked(row)[: _count(widen(row), 0, **filters)]


def assert_filtered(result, x, **options):
    """`x` has had its cap, bias and masks, and has something finite in each row."""
    for found, (row, filters) in zip(result, _each_row(x, options), strict=True):
        count = (found.astype(np.float64) != -np.inf).sum()
        assert _count(row, -ROUNDING, **filters) <= count <= _count(row, ROUNDING, **filters)
        kept, expected = _ranked(row)[:count], np.full(len(row), -np.inf, WIDE)
        expected[kept] = row[kept] / t if (t := filters.get("temperature", 1)) else 0
        assert_within(found, expected, 2 * np.abs(np.where(np.isinf(expected), 0, expected)))


def log_probabilities(row, temperature=1):
    """And their bounds. The greatest keeps its tiny value."""
    below = (row - row.max()) / WIDE(temperature or 1)
    others = np.delete(below, below.argmax())
    logs, gap = below - np.log1p(np.exp(others).sum()), -others.max(initial=-np.inf)
    return logs, (16 + 2 * min(gap, 1000)) * np.abs(np.where(np.isinf(logs), 0, logs))


def run_pair(engine, function, inputs, first, second, **options):
    """Both results go to poisoned memory."""
    engine.require(inputs[0].dtype)
    whole, placed = engine.place(first)

    def call(*arrays, out, **named):
        return function(*arrays, out=(placed, out), **named)[1]

    engine.run_with(call, inputs, second, **options)
    first[...] = cs.to_numpy(placed)
    assert cs.to_numpy(whole).tobytes() == first.base.tobytes(), "a stray write"
    return first, second


def run_filter(engine, x, **options):
    return engine.run_with(cs.filter_logits, [x], poisoned(x.shape, x.dtype), **options)


def run_sample(engine, x, logprob="filtered", seed=1, step=0, **options):
    rows = np.delete(x.shape, options.get("axis", -1))
    real = np.float64 if x.dtype == np.float64 else np.float32
    outs = poisoned(rows, np.int64), poisoned(rows, real)
    return run_pair(engine, cs.sample, [x], *outs, logprob=logprob, seed=seed, step=step, **options)


def check_draws(engine, x, **options):
    """A token is one that `filter_logits` keeps, and nearly always the one that NumPy draws."""
    filtered = run_filter(engine, x, **options)
    assert_filtered(filtered, x, **options)
    tokens, logprobs = run_sample(engine, x, **options)
    for i, (row, filters) in enumerate(_each_row(x, options)):
        kept = np.where(filtered[i].astype(np.float64) > -np.inf, row, -np.inf)
        assert tokens[i] >= 0
        assert kept[tokens[i]] > -np.inf
        logs, bounds = log_probabilities(kept, filters.get("temperature", 1))
        at = tokens[i : i + 1]
        # A 16-bit logit's exponential is a coarser one on a GPU.
        assert_within(logprobs[i : i + 1], logs[at], bounds[at] * (1 + (x.itemsize == 2)))
    on_numpy = cs.sample(x, **options, seed=1, step=0, device="numpy")
    assert (tokens == on_numpy).mean() >= 0.99
    return tokens


def run_top_k(engine, x, k, **options):
    shape = [*x.shape]
    shape[options.get("axis", -1)] = k
    outs = poisoned(shape, options.get("dtype", x.dtype)), poisoned(shape, np.int64)
    return run_pair(engine, partial(cs.top_k, k=k), [x], *outs, **options)


def check_top_k(engine, x, k, values="log_softmax", **options):
    found, indices = run_top_k(engine, x, k, values=values, **options)
    x = np.where(options.get("mask", True), widen(x), -np.inf)
    for i, (row, own) in enumerate(_each_row(x, {"t": options.get("temperature", 1)})):
        first = _ranked(row)[:k]
        np.testing.assert_array_equal(indices[i], first)
        with np.errstate(all="ignore"):
            assert_within(found[i], *_values_of(row, first, values, own["t"]))


def _values_of(row, first, form, temperature):
    if form == "logits":
        return row[first] / temperature, 2 * np.abs(row[first] / temperature)
    among, at = (row[first], slice(None)) if form == "renormalized" else (row, first)
    logs, bounds = (each[at] for each in log_probabilities(among, temperature))
    logs = np.where(row[first] == -np.inf, -np.inf, logs if row.max() < np.inf else np.nan)
    if form == "log_softmax":
        return logs, bounds
    return np.exp(logs), np.nan_to_num((16 - 2 * logs) * np.exp(logs))


def check_penalties(engine, x, tokens, repetition=1.0, frequency=0.0, presence=0.0, out=None):
    penalties = {"repetition": repetition, "frequency": frequency, "presence": presence}
    out = poisoned(x.shape, x.dtype) if out is None else out
    engine.run_with(cs.penalize, [x, tokens], out, **penalties)
    histories = np.broadcast_to(tokens, (len(x), tokens.shape[-1]))
    for found, history, (row, own) in zip(out, histories, _each_row(x, penalties), strict=True):
        expected, bounds = row.copy(), np.zeros_like(row)
        for token, count in zip(*np.unique(history[history >= 0], return_counts=True), strict=True):
            scaled = row[token] * own["repetition"] ** (1 if row[token] < 0 else -1)
            expected[token] = scaled - own["frequency"] * count - own["presence"]
            bounds[token] = 4 * (abs(scaled) + abs(own["frequency"]) * count + abs(own["presence"]))
        assert_within(found, expected, bounds)
    return out
