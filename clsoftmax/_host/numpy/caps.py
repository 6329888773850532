"""A soft cap on logits, as cl/common/cap.cl computes it."""

from typing import Any

import numpy as np

from .rows import Table

_NEAR = 0.625


def capped(x: Table, scaled: Table, cap: float) -> tuple[Any, Any]:
    """`cap * tanh(scaled / cap)` and its slope, where `scaled` is `x` or a multiple of it."""
    ratio, is_finite = scaled / cap, np.isfinite(x)
    decay = np.exp(-2 * np.abs(ratio))
    share = decay / (1 + decay)
    far = np.copysign(cap - 2 * cap * share, x)
    values = np.where(np.abs(ratio) < _NEAR, cap * np.tanh(ratio), far)
    return np.where(is_finite, values, x), np.where(is_finite, 4 * share / (1 + decay), 0)
