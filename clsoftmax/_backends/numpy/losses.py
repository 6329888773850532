"""Cross-entropy, on tables of float64. cl/ops/cross_entropy.cl gives the formulas."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._call import LossSettings
from ..._operations import Operation
from .rows import Along, Rows, finite_or_nan, peak_and_rest

_ALONG = Along()


def _cross_entropy(
    operation: Operation,
    settings: LossSettings,
    x: Rows,
    label: Any = None,
    target: Any = None,
    weight: Any = 1.0,
    dloss: Any = 1.0,
    total_weight: Any = 1.0,
) -> Any:
    counted, smoothing = True, settings.label_smoothing
    if label is not None:
        counted, target = label != settings.ignore_index, label == np.arange(settings.classes)
    q = (target * (1 - smoothing) + smoothing / max(settings.classes, 1)) * weight
    mass = _ALONG.total(q)

    peak, rest = peak_and_rest(_ALONG, x)
    rest += peak - peak  # A +inf makes the row NaN.
    log_sum = np.log1p(rest)
    logsumexp = peak + log_sum
    shortfall = 2 * _ALONG.total(np.where(q != 0, q * (peak / 2 - x / 2), 0))
    losses = mass * log_sum + shortfall + settings.z_loss * logsumexp * logsumexp
    losses = np.where(counted, losses, 0)
    if operation.outputs[0].per_row:
        return losses

    pull = np.exp(x - peak) * (mass + 2 * settings.z_loss * logsumexp)
    scale = settings.scale * dloss / finite_or_nan(total_weight)
    gradient = ((pull - q) - q * rest) / (1 + rest) * scale
    return np.where(counted & (dloss != 0), gradient, 0), losses


def _labels_weight(
    operation: Operation, settings: LossSettings, labels: Rows, weight: Any = None
) -> Any:
    counted = labels[labels != settings.ignore_index]
    if weight is None:
        return np.array(counted.size, np.float64)
    is_class = (counted >= 0) & (counted < settings.classes)
    return weight[counted[is_class].astype(np.int64)].sum() + (~is_class).sum()


def _total_loss(
    operation: Operation, settings: LossSettings, losses: Rows, total_weight: Any = 1.0
) -> Any:
    total, scale = _ALONG.scaled_total(losses)
    return total * settings.scale / finite_or_nan(total_weight) / scale


FORMULAS: dict[str, Callable[..., Any]] = {
    "cross_entropy": _cross_entropy,
    "labels_weight": _labels_weight,
    "total_loss": _total_loss,
}
