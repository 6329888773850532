"""The operations that tokens' log-probabilities are made of.

Those that summarize a row take any strategy. The others look up the few columns that tokens name.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .._core.operands import OUT, Holds, Operand, Parameter, Span, real_per_row
from .._core.operation import Operation
from .._host.numpy.rows import Rows, Table
from .statistics import DEEPEST, LOG_WEIGHTS, MOMENT, depths_of, log_weights


def _of_rows(rows: Rows, x: Table, total: Any = None, dentropy: Any = 0) -> Any:
    """cl/ops/token_logprobs.cl gives the formulas."""
    maximum, below, rest = log_weights(rows, x)
    summary: tuple[Any, ...] = maximum, np.log1p(rest + (maximum - maximum))
    slopes = 0
    if rows.operation.statistic is MOMENT:
        entropy, mean_depth, slopes = depths_of(rows, maximum, below, rest)
        summary = (entropy, *summary) if total is None else (*summary, mean_depth)
    if total is None:
        return summary
    dx = dentropy * slopes - np.where(total == 0, 0, total * np.exp(below - summary[1]))
    return np.where((total == 0) & (dentropy == 0), 0, dx / rows.temperature), *summary


def _below_top(rows: Rows, x: Any, top: Any, slopes: Any) -> Any:
    """A device may have capped the row, and rounded its greatest logit otherwise than NumPy."""
    rounding = np.where(slopes == 1, 0, 4 * np.finfo(rows.real).eps * np.abs(top))
    return np.where((x >= top - rounding) & np.isfinite(x), 0, rows.below_max(x, top))


def _logprobs(
    rows: Rows, x: Any, columns: Any, top: Any, log_sum: Any, mask: Any = 1, slopes: Any = 1.0
) -> Any:
    logprobs = _below_top(rows, x, top, slopes) - log_sum
    return (np.where(columns < 0, 0, np.where(mask, logprobs, -np.inf)),)


def _pulls(
    rows: Rows,
    dlogprobs: Any,
    x: Any,
    columns: Any,
    mask: Any = 1,
    slopes: Any = 1.0,
    before: Any = 0.0,
) -> Any:
    """Every entry for a token gets the sum of its gradients."""
    counts = (columns >= 0) & (mask != 0) & (dlogprobs != 0)
    own = np.where(counts, dlogprobs, 0)
    row_numbers = np.arange(own.size).reshape(own.shape) // max(own.shape[-1], 1)
    places = row_numbers * (columns.max(initial=0) + 2) + columns
    numbers = np.unique(places.ravel(), return_inverse=True)[1]
    pulls = np.bincount(numbers, own.ravel())[numbers].reshape(own.shape)
    lists = np.where(counts, columns, -1), pulls, x, slopes, before
    return own.sum(-1, keepdims=True), *lists


def _gradients(rows: Rows, pulls: Any, total: Any, dentropy: Any = None, **given: Any) -> Any:
    """cl/lookups/gradients.cl gives the formulas."""
    below = _below_top(rows, given["picked"], given["top"], given["slopes"])
    p = np.exp(logprobs := below - given["log_sum"])
    dx = np.where(p > 0.5, (pulls - total) - total * np.expm1(logprobs), pulls - total * p)
    if dentropy is not None:
        dx = dx + p * (np.minimum(-below, DEEPEST) - given["mean_depth"]) * dentropy
    return (dx / rows.temperature * given["slopes"] + given["earlier"],)


def _list_of(name: str) -> Operand:
    return Operand(name, Span.LIST, Holds.REALS)


_LOGITS = Operand("x", holds=Holds.LOGITS, argument="logits")
_TOTAL, MEAN_DEPTH = real_per_row("total"), real_per_row("mean_depth")
_SUMMARY = Operand("top", Span.ROW, Holds.REALS), Operand("log_sum", Span.ROW, Holds.REALS)

SUMMARY = Operation(
    "token_logprobs",
    (_LOGITS,),
    _of_rows,
    LOG_WEIGHTS,
    (real_per_row("out"), _SUMMARY[1]),
    shares_template="token_logprobs",
    allows_coarse_exp=True,
)
ENTROPY_AND_SUMMARY = replace(
    SUMMARY,
    statistic=MOMENT,
    outputs=(Operand("out", Span.ROW, Holds.REALS, argument="out[1]"), *_SUMMARY),
)
GRADIENT = replace(
    SUMMARY,
    name="token_logprobs_backward",
    inputs=(_TOTAL, _LOGITS),
    outputs=(OUT, *_SUMMARY),
    reuses_terms=True,
    is_gradient=True,
)
GRADIENT_WITH_ENTROPY = replace(
    GRADIENT, statistic=MOMENT, outputs=(*GRADIENT.outputs, MEAN_DEPTH), reuses_terms=False
)

_IDS = Operand("ids", Span.LIST, Holds.COLUMNS, argument="tokens")
_CLASSES = tuple(
    [Parameter(name, is_integer=True) for name in ("classes", "first_class", "ignore_index")]
)
_NOTES = (
    Operand("columns", Span.LIST, Holds.COLUMNS),
    *map(_list_of, ["pulls", "picked", "slopes", "earlier"]),
)
BEFORE = Operand("before", holds=Holds.REALS, argument="out")  # What a gradient is added to.


def _lookup(
    name: str, formula: Any, inputs: Any, outputs: Any, *parameters: Parameter
) -> Operation:
    """It has rows, but gathers nothing over them."""
    declared = inputs, formula, LOG_WEIGHTS, outputs, parameters
    return Operation(f"look_up_{name}", *declared, shares_template=name, looks_up=True)


LOGPROBS = _lookup("logprobs", _logprobs, (_LOGITS, _IDS, *_SUMMARY), (_list_of("out"),), *_CLASSES)
PULLS = replace(
    _lookup(
        "pulls",
        _pulls,
        (_LOGITS, _IDS, _list_of("dlogprobs")),
        (real_per_row("out"), *_NOTES),
        *_CLASSES,
    ),
    is_gradient=True,
)
AT_TOKENS = _lookup("gradients", _gradients, (Operand("dx"), *_NOTES, _TOTAL, *_SUMMARY), (OUT,))
