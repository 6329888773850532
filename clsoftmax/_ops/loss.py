"""The operations that cross-entropy is made of."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from .._core.operands import OUT, Holds, Operand, Parameter, Span, real_per_row
from .._core.operation import Operation, Statistic, extended
from .._host.numpy.rows import Rows, Table, finite_or_nan
from .statistics import LOG_WEIGHTS, SUM, Fields, log_weights, rebase_log_weights


def _cross_entropy(rows: Rows, x: Table, z_loss: float, loss_scale: float, **given: Any) -> Any:
    """cl/ops/cross_entropy.cl gives the formulas."""
    counted, target, dloss = True, given.get("target"), given.get("dloss", 1)
    if target is None:
        counted = given["label"] != given["ignore_index"]
        target = given["label"] == rows.skipped + np.arange(x.shape[1])
    weight, label_weight = given.get("weight", 1), np.ones(())
    if np.ndim(weight) == 1:  # As in a kernel, a table's weight stays out of the statistic.
        weight, label_weight = 1, np.append(weight, 0)[np.where(counted, given["label"], -1)]
    q = (target * given["on_target"] + given["off_target"]) * weight

    maximum, below, rest = log_weights(rows, x)
    mass = rows.sum("mass", q) * label_weight
    shortfall = rows.sum("shortfall", np.where(q != 0, q * (maximum / 2 - x / 2), 0))
    shortfall, q = np.where(label_weight != 0, shortfall * label_weight, 0), q * label_weight
    rest = rest + (maximum - maximum)  # A +inf makes the row NaN.
    logsumexp = rows.as_logit(maximum) + np.log1p(rest) if z_loss else 0
    losses = mass * np.log1p(rest) + 2 * rows.as_logit(shortfall) + z_loss * logsumexp * logsumexp
    losses = np.where(counted, losses, 0)
    if rows.operation.outputs[0].per_row:
        return losses

    pull = np.exp(below) * (mass + 2 * z_loss * logsumexp)
    scale = loss_scale * dloss / finite_or_nan(given.get("total_weight", 1))
    gradient = rows.as_logit(((pull - q) - q * rest) / (1 + rest) * scale)
    return np.where(counted & (dloss != 0), gradient, 0), losses


def _rebase(rows: Rows, chunks: Fields, maximum: Any) -> Fields:
    shortfall = chunks["shortfall"] + chunks["mass"] * (maximum / 2 - chunks["maximum"] / 2)
    rebased = rebase_log_weights(rows, chunks, maximum)
    return rebased | {"mass": chunks["mass"], "shortfall": shortfall}


def _total_loss(rows: Rows, losses: Table, loss_scale: float, total_weight: Any = 1.0) -> Any:
    total, scale = rows.scaled_sum(losses)
    return total * loss_scale / finite_or_nan(total_weight) / scale


LABEL = Operand("label", Span.ROW, Holds.COLUMNS, argument="target")
PROBABILITIES = Operand("target", holds=Holds.REALS)
CLASS_WEIGHTS = Operand("weight", Span.COLUMN, Holds.REALS, broadcasts=True)
WEIGHT_TABLE = Operand("weight", Span.TABLE, Holds.REALS)
DLOSS, TOTAL_WEIGHT = real_per_row("dloss"), real_per_row("total_weight")
_CLASSES = Parameter("classes", is_integer=True), Parameter("ignore_index", is_integer=True)

# These three take LABEL or PROBABILITIES too.
ROW_LOSSES = Operation(
    "cross_entropy",
    (Operand("x", holds=Holds.LOGITS, argument="logits"),),
    _cross_entropy,
    Statistic((*LOG_WEIGHTS.sums, "mass", "shortfall"), _rebase, LOG_WEIGHTS.raised),
    (real_per_row("out"),),
    (*_CLASSES, *map(Parameter, ["on_target", "off_target", "z_loss", "loss_scale"])),
    allows_coarse_exp=True,
)
GRADIENT = replace(ROW_LOSSES, outputs=(OUT,), reuses_terms=True, is_gradient=True)
GRADIENT_AND_LOSSES = replace(GRADIENT, outputs=(OUT, real_per_row("losses")))

_LABELS = Operand("labels", holds=Holds.LABELS, argument="target")
_LOSSES, _TOTAL = Operand("losses", argument="logits"), (Operand("out", Span.ROW),)
_SCALE = (Parameter("loss_scale"),)
# Labels on the host are counted there, so this one has no formula for NumPy.
LABELS_WEIGHT = Operation("labels_weight", (_LABELS,), None, SUM, _TOTAL, _CLASSES)
TOTAL_LOSS = Operation("total_loss", (_LOSSES,), _total_loss, SUM, _TOTAL, _SCALE)


@cache
def with_targets(operation: Operation, smoothed: bool, *operands: Operand) -> Operation:
    # A gradient needs these two beside the terms, which in place might have overwritten them.
    reuses_terms = operation.reuses_terms and not {PROBABILITIES, CLASS_WEIGHTS} & {*operands}
    return extended(operation, *operands, smoothed=smoothed, reuses_terms=reuses_terms)


@cache
def with_total_weight(operation: Operation, as_number: bool) -> Operation:
    """A mean's divisor is the last parameter, or else the last input."""
    if as_number:
        return replace(operation, parameters=(*operation.parameters, Parameter("total_weight")))
    return extended(operation, TOTAL_WEIGHT)
