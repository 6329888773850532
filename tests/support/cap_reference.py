"""A soft cap and a sink from their definitions, with what the documented bounds allow for each."""

import numpy as np
from reference import widen


def exact_cap(x, cap, dtype):
    """The capped logits, their slopes, and the error allowed in each row's logits, in eps."""
    if cap is None:
        return widen(x), 1, 0
    with np.errstate(all="ignore"):
        ratio, is_finite = widen(x) / cap, np.isfinite(x)
        values = np.where(is_finite, cap * np.tanh(ratio), x)
        slopes = np.where(is_finite, 1 / np.cosh(ratio) ** 2, 0)
    size = cap if dtype.itemsize == 2 else np.abs(values).max(where=is_finite, initial=0)
    return values, slopes, 4 * size


def log_softmax_of(z, axis, sink=-np.inf):
    """For logits that float64 cannot hold. Also gives their logsumexp."""
    with np.errstate(all="ignore"):
        top = np.maximum(z.max(axis, keepdims=True, initial=-np.inf), sink)
        weights = np.exp(z - top)
        # One weight of 1 is left out, or it would swamp tiny ones.
        ones = (weights == 1).sum(axis, keepdims=True) + (sink == top)
        rest = np.where(weights == 1, 0, weights).sum(axis, keepdims=True)
        log_sum = np.log1p(ones - 1 + rest + np.where(sink == top, 0, np.exp(sink - top)))
        return z - top - log_sum, np.where(np.isinf(top), top, top + log_sum)
