"""What the filters keep, on NumPy. cl/tokens/parts/filters.cl is the kernels' counterpart."""

from typing import Any, NamedTuple

import numpy as np

from ..._host.numpy.rows import Rows, Table
from ..._host.numpy.sums import total


class Filtered(NamedTuple):
    """Tables, and columns with a value for each row."""

    logits: Table  # After the cap, the bias and the masks.
    log_weights: Table
    kept: Any
    is_light: Any  # Min-p removes it.
    is_cold: Any  # The row's temperature is 0.
    top_p: Any  # It is 0 where top-k applies.


def filtered(
    rows: Rows,
    x: Table,
    top_k: Any = 0,
    top_p: Any = 1,
    min_p: Any = 0,
    is_cold: Any = 0,
    **adjustments: Any,
) -> Filtered:
    """It leaves a temperature of 1 in `rows` in place of 0."""
    x, length = _adjusted(rows, x, **adjustments), x.shape[1]
    if isinstance(rows.temperature, np.ndarray):
        is_cold = rows.temperature.astype(rows.real) == 0
        rows.temperature = np.where(is_cold, 1, rows.temperature)
    ones = np.ones((len(x), 1), np.int64)
    top_p, min_p = (np.asarray(p, rows.real).astype(np.float64) * ones for p in (top_p, min_p))
    top_k = np.where((top_k == 0) | (top_k > length), length, top_k) * ones
    top_k = np.where(is_cold | (top_p == 0), 1, top_k)

    log_weights = rows.below_max(x, rows.maximum(x))
    is_light = log_weights < np.log(min_p)
    kept = (x > -np.inf) & (log_weights >= np.log(min_p))
    cut = np.flatnonzero(((top_k < length) | (top_p < 1)) & kept.any(1, keepdims=True))
    if cut.size:
        counts = _counts(log_weights[cut], top_k[cut], top_p[cut], rows.real)
        kept[cut] &= first_in_rank(x[cut], counts)
    return Filtered(x, log_weights, kept, is_light, is_cold, np.where(top_k == length, top_p, 0))


def _adjusted(rows: Rows, x: Table, logit_bias: Any = None, bitmask: Any = None) -> Table:
    """Rounded as in a kernel, so that the same tokens tie."""
    x = x.astype(rows.real)
    if logit_bias is not None:
        x = x + logit_bias.astype(rows.real)
    if bitmask is not None:
        octets = np.pad(bitmask, [(0, 0), (0, 1)]).astype("<u4").view(np.uint8)  # Never empty.
        x = np.where(np.unpackbits(octets, 1, x.shape[1], "little"), x, -np.inf)
    return x.astype(np.float64)


def _counts(log_weights: Table, top_k: Any, top_p: Any, real: Any) -> Any:
    """How many tokens top-k and top-p keep. It sorts only as many as they might."""
    if (top_p == 1).all():
        return top_k
    length, weights = log_weights.shape[1], np.nan_to_num(np.exp(log_weights))
    whole = total(weights, (1,))
    heavy = (weights >= (1 - top_p) * whole / (2 * length)).sum(1, keepdims=True)
    most = int(np.where(top_k < length, top_k, heavy).max())
    sums = np.cumsum(_greatest(weights, most) * (np.arange(most) < top_k), 1)
    # Rounded as in a kernel, where 0.3 of ten equal tokens is three.
    limit = (top_p * np.where(top_k < length, sums[:, -1:], whole)).astype(real)
    within = 1 + (sums[:, :-1] < limit).sum(1, keepdims=True)
    return np.where(top_p < 1, np.minimum(within, top_k), top_k)


def first_in_rank(keys: Any, counts: Any) -> Any:
    """Marks so many of each row's greatest keys, and among equal ones those of lower columns."""
    last = np.take_along_axis(_greatest(keys, int(counts.max())), counts - 1, 1)
    above, tied = keys > last, keys == last
    return above | (tied & (np.cumsum(tied, 1) <= counts - above.sum(1, keepdims=True)))


def _greatest(table: Any, count: int) -> Any:
    """So many of each row, from the greatest down."""
    return -np.sort(np.partition(-table, count - 1)[:, :count])


def log_of_weight(weights: Table, first: Any) -> Table:
    """The first token's weight of 1 would swamp tiny ones, so it is kept out of the sum."""
    return np.log1p(total(np.where(np.arange(weights.shape[1]) == first, 0, weights), (1,)))  # type: ignore[no-any-return]
