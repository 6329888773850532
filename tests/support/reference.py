"""The definitions in extended precision, and the documented error bounds.

Nothing here comes from the library, and the methods differ from its own.
"""

from functools import lru_cache

import ml_dtypes
import numpy as np

WIDE = np.longdouble
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = [np.dtype(np.float16), BFLOAT16, np.dtype(np.float32), np.dtype(np.float64)]
FORWARD = ["softmax", "log_softmax", "logsumexp"]
BACKWARD = [f"{name}_backward" for name in FORWARD]
REDUCING = ["logsumexp", "entropy"]  # They give one result a row, and their gradients take `x`.


def widen(array):
    with np.errstate(invalid="ignore"):  # A signalling NaN is a NaN too.
        return np.asarray(array).astype(np.float64).astype(WIDE)


def _computed_in(dtype):
    return np.finfo(np.float64 if dtype.itemsize == 8 else np.float32)


def _parts(x, temperature):
    """For rows along the last axis: max / temperature, d, log(sum(e^d)) and the runner-up's |d|."""
    return _parts_of(x.astype(np.float64).tobytes(), x.shape, tuple(np.ravel(temperature)))


@lru_cache(maxsize=4)  # A test often asks again for the same logits, and long doubles are slow.
def _parts_of(data, shape, temperatures):
    stored, temperature = np.frombuffer(data).reshape(shape), np.array(temperatures)[:, None]
    x, ordered = widen(stored), widen(np.sort(stored, axis=-1))  # NaN sorts last.
    top = ordered[..., -1:]
    others = (ordered[..., :-1] - top) / temperature
    log_sum = np.log1p(np.exp(others).sum(axis=-1, keepdims=True))
    gap = -others.max(axis=-1, keepdims=True, initial=-np.inf)
    log_sum[~np.isfinite(top)] = np.nan
    return top / temperature, (x - top) / temperature, log_sum, np.where(np.isinf(gap), 0, gap)


def _largest(terms):
    return np.maximum(
        np.abs(terms).max(axis=-1, keepdims=True), np.abs(terms.sum(axis=-1, keepdims=True))
    )


# Each returns the exact result, and the error allowed in units of eps.


def _softmax(x, temperature):
    _, d, log_sum, _ = _parts(x, temperature)
    y = np.exp(d - log_sum)
    return y, np.where(y == 0, 0, (16 - 2 * d) * y)


def _log_softmax(x, temperature):
    _, d, log_sum, gap = _parts(x, temperature)
    return d - log_sum, (16 + 2 * gap) * np.abs(d - log_sum)


def _logsumexp(x, temperature):
    top, _, log_sum, gap = _parts(x, temperature)
    y = np.where(np.isfinite(top), top + log_sum, top)
    return y, 16 * (np.abs(top) + np.abs(y)) + 2 * gap * np.abs(y)


def _softmax_backward(dy, y, temperature):
    dx = y * dy - y * (dy * y).sum(axis=-1, keepdims=True)
    return dx / temperature, 32 * y * np.maximum(np.abs(dy), _largest(dy * y)) / temperature


def _log_softmax_backward(dy, y, temperature):
    dx = dy - np.exp(y) * dy.sum(axis=-1, keepdims=True)
    return dx / temperature, 32 * np.maximum(np.abs(dy), np.exp(y) * _largest(dy)) / temperature


def _logsumexp_backward(dy, x, temperature, flushed):
    y, allowed = _softmax(x, temperature)
    # Softmax's own bound, with the flushing that it allows, where that is the stricter one.
    allowed = np.minimum(allowed + 2 * y + flushed, 32 * y.max(axis=-1, keepdims=True))
    return dy * y / temperature, np.abs(dy) * allowed / temperature


def _entropy_terms(x, temperature):
    """p, log p and the entropy. A row of nothing but -inf has a p of 0 throughout."""
    _, d, log_sum, gap = _parts(x, temperature)
    log_p = np.where(np.isneginf(x).all(axis=-1, keepdims=True), -np.inf, d - log_sum)
    p = np.exp(log_p)
    log_p = np.where(p == 0, 0, log_p)
    return p, log_p, -(p * log_p).sum(axis=-1, keepdims=True), gap


def _entropy(x, temperature):
    *_, entropy, gap = _entropy_terms(x, temperature)
    return entropy, (16 + 2 * gap) * entropy


def _entropy_backward(dy, x, temperature):
    p, log_p, entropy, gap = _entropy_terms(x, temperature)
    dx = np.where(dy == 0, 0, -dy * p * (log_p + entropy) / temperature)
    return dx, (32 + 2 * gap - 2 * log_p) * np.abs(dy) * p * np.maximum(
        -log_p, entropy
    ) / temperature


def _normalize(x, temperature):
    """The sum is held to its own size, however much cancels."""
    y = x / x.sum(axis=-1, keepdims=True)
    return y, 32 * np.abs(y)


def _normalize_backward(dy, y, sums, temperature):
    dx = (dy - (dy * y).sum(axis=-1, keepdims=True)) / sums
    return dx, 32 * np.maximum(np.abs(dy), _largest(dy * y)) / np.abs(sums)


def exact(name, inputs, axis=-1, temperature=1.0):
    """The result of a function and its bound in eps. Reduced axes are kept."""
    shape = np.shape(inputs[1 if name.endswith("_backward") else 0])
    axes = range(len(shape)) if axis is None else np.atleast_1d(axis).astype(int) % len(shape)
    order = [i for i in range(len(shape)) if i not in axes] + sorted(axes)
    kept = [1 if i in axes else extent for i, extent in enumerate(shape)]
    rows = int(np.prod(kept))

    tables = []
    for array in map(widen, inputs):
        full = array if array.shape == shape else array.reshape(kept)
        tables.append(np.ascontiguousarray(full.transpose(order)).reshape(rows, -1))
    info = _computed_in(np.asarray(inputs[-1]).dtype)
    extra = [WIDE(info.tiny / info.eps)] if name == "logsumexp_backward" else []
    if np.ndim(temperature):  # One for each row, with or without the axes.
        own = kept if np.ndim(temperature) == len(shape) else np.delete(shape, axes)
        temperature = np.broadcast_to(temperature, own).reshape(rows, 1)
    with np.errstate(all="ignore"):
        results = globals()[f"_{name}"](*tables, widen(temperature), *extra)
    result_shape = kept if name in REDUCING else shape
    moved = [result_shape[i] for i in order]
    return [result.reshape(moved).transpose(np.argsort(order)) for result in results]


def exact_in_segments(name, inputs, offsets, axis=-1, temperature=1.0):
    """Segments of one size are taken together, as the rows of an array."""
    inputs = [np.moveaxis(array, axis, -1) for array in inputs]
    sizes, shape = np.diff(offsets.astype(np.int64)), inputs[-1].shape
    results = [widen(np.full(shape, np.nan)) for _ in range(2)]
    if name == "logsumexp":
        results = [widen(np.full((*shape[:-1], len(sizes)), empty)) for empty in (-np.inf, 0)]
    for size in set(sizes) - {0}:
        columns = offsets[:-1][sizes == size, None].astype(np.int64) + np.arange(size)
        own = np.asarray(temperature)[..., None] if np.ndim(temperature) else temperature
        numbers = np.flatnonzero(sizes == size)[:, None]
        places = [numbers, columns] if name == "logsumexp_backward" else [columns] * len(inputs)
        tables = [array[..., at] for array, at in zip(inputs, places, strict=True)]
        for result, part in zip(results, exact(name, tables, -1, own), strict=True):
            result[..., numbers if name == "logsumexp" else columns] = part
    return [np.moveaxis(result, -1, axis) for result in results]


def assert_within(result, expected, allowed_eps):
    """Judges each element by its own bound. NaN and infinities must match exactly."""
    dtype, info = result.dtype, ml_dtypes.finfo(result.dtype)
    computed_in = _computed_in(dtype)
    judged_in = WIDE if dtype.itemsize == 8 else np.float64  # Long doubles are slow.
    with np.errstate(all="ignore"):
        got = result.astype(np.float64).astype(judged_in).reshape(expected.shape)
        expected, allowed_eps = (np.asarray(each, judged_in) for each in (expected, allowed_eps))
        allowed = allowed_eps * judged_in(computed_in.eps) + judged_in(computed_in.tiny)
        if dtype.itemsize == 2:
            binade = np.floor(np.log2(np.maximum(np.abs(expected), float(info.tiny))))
            allowed = np.maximum(allowed, 2**binade * float(info.eps))
        rounded = expected.astype(np.float64).astype(dtype).astype(np.float64)
        same = (got == rounded) | (np.isnan(got) & np.isnan(rounded))
        wrong = ~(same | (np.isfinite(rounded) & (np.abs(got - expected) <= allowed)))
    if wrong.any():
        at = tuple(int(i) for i in np.argwhere(wrong)[0])
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} {dtype} values are wrong; at {at} it is {got[at]!s}, "
            f"not {expected[at]!s} +- {allowed[at]!s}"
        )


def assert_right(name, result, inputs, axis=-1, temperature=1.0):
    assert_within(result, *exact(name, inputs, axis, temperature))


def logits(shape, dtype=np.float32, scale=4.0, seed=0):
    return (np.random.default_rng(seed).standard_normal(shape) * scale).astype(dtype)


def temperatures_for(shape, axis=-1):
    """One for each row, with the axis kept. Dividing by them is exact."""
    rows = [1 if i == axis % len(shape) else extent for i, extent in enumerate(shape)]
    return np.random.default_rng(3).choice(np.float32([0.25, 0.5, 1, 2, 4]), rows)


def with_special_rows(shape, axis, dtype):
    x = logits(shape, dtype)
    rows = np.moveaxis(x, axis, -1)[(0,) * (x.ndim - 2)]
    rows[0, ::2] = -np.inf
    rows[1] = -np.inf
    rows[2, -1] = np.inf
    rows[3, 1] = np.nan
    rows[4, [0, -2]] = np.inf, np.nan
    rows[5, :-1] = -np.inf
    rows[6] = -np.inf
    rows[6, 2] = np.nan
    rows[7, [0, 5]] = np.inf
    return x


def inputs_for(name, x, axis=-1, temperature=1.0):
    """What a function takes, when the forward pass was on `x`."""
    if not name.endswith("_backward"):
        return [x]
    y = exact(name.removesuffix("_backward"), [x], axis, temperature)[0]
    if name.removesuffix("_backward") in REDUCING:
        return [logits(np.squeeze(y, axis).shape, x.dtype, scale=1, seed=1), x]
    with np.errstate(over="ignore"):
        y = np.ascontiguousarray(y.astype(np.float64).astype(x.dtype))
    return [logits(x.shape, x.dtype, scale=1, seed=1), y]
