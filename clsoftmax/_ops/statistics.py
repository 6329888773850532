"""The statistics of cl/statistics/, each beside its merge on the host."""

from typing import Any

import numpy as np

from .._core.operation import Statistic
from .._host.numpy.rows import Rows, Table, scale_for

Fields = dict[str, Any]

DEEPEST = 1024  # As in cl/statistics/moment.cl.


def _rebase_weights(rows: Rows, chunks: Fields, maximum: Any) -> Fields:
    return {"weights": chunks["weights"] * np.exp(rows.below_max(chunks["maximum"], maximum))}


WEIGHTS = Statistic(("weights",), _rebase_weights)


def log_weights(rows: Rows, x: Table) -> tuple[Table, Table, Table]:
    """The maximum, the logits below it, and the rest: the sum of the weights less 1.

    Values at the maximum are counted apart, since their weight of 1 would swamp tiny ones.
    """
    maximum = rows.maximum(x)
    below, at_max = rows.below_max(x, maximum), x == maximum
    weights = np.exp(below)
    weights[at_max] = 0
    return maximum, below, (rows.sum("at_max", at_max) - 1) + rows.sum("rest", weights)


def sink_height(sink: Any, top: Table, is_empty: Any) -> Any:
    """Above a row's greatest logit."""
    return np.where(sink == -np.inf, sink, np.where(is_empty, np.inf, sink - top))


def beside_sink(height: Table, rest: Table) -> Any:
    """The logarithm of the sum, measured against the greater of the sink and the maximum."""
    decay = np.exp(-np.abs(height))
    return np.log1p(np.where(height > 0, (1 + rest) * decay, rest + decay))


def rebase_log_weights(rows: Rows, chunks: Fields, maximum: Any) -> Fields:
    factor = np.exp(rows.below_max(chunks["maximum"], maximum))
    has_max = chunks["maximum"] == maximum
    rest = np.where(has_max, chunks["rest"], (chunks["at_max"] + chunks["rest"]) * factor)
    return {"at_max": np.where(has_max, chunks["at_max"], 0), "rest": rest}


LOG_WEIGHTS = Statistic(("at_max", "rest"), rebase_log_weights, raised=("rest",), is_abridged=True)


def depths_of(rows: Rows, maximum: Table, below: Table, rest: Table) -> tuple[Any, Any, Any]:
    """From `log_weights`: the entropy, the mean depth, and the entropy's slope at each logit."""
    rest = np.where(rest == -1, 0, rest) + (maximum - maximum)  # With nothing left; with a +inf.
    weights, depths = np.exp(below), np.minimum(-below, DEEPEST)
    mean_depth = rows.sum("moment", weights * depths) / (1 + rest)
    return np.log1p(rest) + mean_depth, mean_depth, weights * (depths - mean_depth) / (1 + rest)


def _rebase_moment(rows: Rows, chunks: Fields, maximum: Any) -> Fields:
    depth = np.minimum(-rows.below_max(chunks["maximum"], maximum), DEEPEST)
    factor, weights = np.exp(-depth), chunks["at_max"] + chunks["rest"]
    moment = chunks["moment"] * factor + weights * factor * depth
    return rebase_log_weights(rows, chunks, maximum) | {"moment": moment}


MOMENT = Statistic((*LOG_WEIGHTS.sums, "moment"), _rebase_moment, raised=("rest", "moment"))


def _rebase_sum(rows: Rows, chunks: Fields, maximum: Any) -> Fields:
    lost = np.where(np.isnan(chunks["lost"]), 0, chunks["lost"])  # An infinite sum's error is NaN.
    rescale = scale_for(maximum) / scale_for(chunks["maximum"])
    return {"rounded": (chunks["rounded"] + lost) * rescale, "lost": np.zeros_like(lost)}


# Unless it is scaled, its maximum is constant.
SUM = Statistic(("rounded", "lost"), _rebase_sum, is_compensated=True)
