"""Cross-entropy's operations, and the steps that make a call of them.

The logits are passed over once. What is left has a value for each row: a mean first adds up the
weights of the labels, and a mean or a sum ends by adding up the rows' losses.
"""

import math
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from .._arrays import outline_of, view_of
from .._core.dtypes import FLOAT64, DType
from .._core.errors import DeviceError
from .._core.operands import OUT, Holds, Operand, Parameter, Span, real_per_row
from .._core.operation import Operation, Statistic, extended
from .._core.views import HostView, Shape
from .._host.numpy.rows import Rows, Table, finite_or_nan
from .._runtime.arguments import (
    checked_axes,
    checked_dtype,
    checked_int,
    checked_number,
    only_axis,
    options_of,
    reduced_shape,
)
from .._runtime.devices import DeviceSpec
from .._runtime.dispatch import dispatch
from .statistics import LOG_WEIGHTS, SUM, Fields, log_weights, rebase_log_weights

_REDUCTIONS = "mean", "sum", "none"
_EXACT_IN_FLOAT32 = 2**24


def _cross_entropy(rows: Rows, x: Table, z_loss: float, loss_scale: float, **given: Any) -> Any:
    """cl/ops/cross_entropy.cl gives the formulas."""
    counted, target, dloss = True, given.get("target"), given.get("dloss", 1)
    if target is None:
        counted = given["label"] != given["ignore_index"]
        target = given["label"] == rows.skipped + np.arange(x.shape[1])
    q = (target * given["on_target"] + given["off_target"]) * given.get("weight", 1)

    maximum, below, rest = log_weights(rows, x)
    mass = rows.sum("mass", q)
    shortfall = rows.sum("shortfall", np.where(q != 0, q * (maximum / 2 - x / 2), 0))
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
    return rebase_log_weights(rows, chunks, maximum) | {
        "mass": chunks["mass"],
        "shortfall": shortfall,
    }


def _total_loss(rows: Rows, losses: Table, loss_scale: float, total_weight: Any = 1.0) -> Any:
    total, scale = rows.scaled_sum(losses)
    return total * loss_scale / finite_or_nan(total_weight) / scale


LABEL = Operand("label", Span.ROW, Holds.COLUMNS, argument="target")
PROBABILITIES = Operand("target", holds=Holds.REALS)
WEIGHTS = Operand("weight", Span.COLUMN, Holds.REALS, broadcasts=True)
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
GRADIENT = replace(ROW_LOSSES, outputs=(OUT,), reuses_terms=True)
GRADIENT_AND_LOSSES = replace(GRADIENT, outputs=(OUT, real_per_row("losses")))

_LABELS, _LOSSES = (
    Operand("labels", holds=Holds.LABELS, argument="target"),
    Operand("losses", argument="logits"),
)
_TOTAL = (Operand("out", Span.ROW),)
LABELS_WEIGHT = Operation("labels_weight", (_LABELS,), None, SUM, _TOTAL, _CLASSES)  # For devices.
TOTAL_LOSS = Operation(
    "total_loss", (_LOSSES,), _total_loss, SUM, _TOTAL, (Parameter("loss_scale"),)
)


class Loss:
    """The checked options of a call, and its steps. Only a last step gets the caller's `out`."""

    def __init__(
        self,
        logits: Any,
        target: Any,
        axis: int,
        temperature: Any,
        weight: Any,
        ignore_index: int,
        label_smoothing: float,
        z_loss: float,
        reduction: str,
        dtype: Any,
        device: DeviceSpec,
    ) -> None:
        if not isinstance(reduction, str) or reduction not in _REDUCTIONS:
            raise ValueError(f"reduction={reduction!r} is unknown; it must be one of {_REDUCTIONS}")
        self._arrays, self._weight, self._temperature = (logits, target), weight, temperature
        self._axis, self._reduction, self._device = axis, reduction, device
        self._dtype, axes = checked_dtype(dtype), options_of(axis, device).axis

        (_, shape, *_), (on_device, *described) = (
            outline_of("logits", logits),
            outline_of("target", target),
        )
        rows, classes, labelled = _layout(shape, axes, *described)
        ignore_index = _checked_ignore_index(ignore_index, labelled)
        smoothing = checked_number(
            "label_smoothing", label_smoothing, "from 0 to 1", lambda e: 0 <= e <= 1
        )
        z_loss = checked_number("z_loss", z_loss, "a finite number", math.isfinite)
        self._parameters = classes, ignore_index, 1 - smoothing, smoothing / max(classes, 1), z_loss
        self._smoothed, self._operands = smoothing > 0, [LABEL if labelled else PROBABILITIES]
        if weight is not None:
            if (found := view_of("weight", weight).shape) != (classes,):
                raise ValueError(f"weight has shape {found}, but must have shape {(classes,)}")
            # A lone row's weights might be its `out`, which a table cannot.
            self._operands.append(WEIGHT_TABLE if labelled and rows and not smoothing else WEIGHTS)

        counted = (
            None
            if on_device or not labelled
            else _counted(view_of("target", target), classes, ignore_index)
        )
        self._scale, self._divisor = 1.0, None
        if reduction == "mean" and labelled:
            self._divisor = self._total_weight(counted)
        elif reduction == "mean":
            self._scale = 1 / math.prod(rows) if math.prod(rows) else math.nan

    def of_rows(
        self,
        operation: Operation,
        out: Any = None,
        dloss: Any = 1.0,
        accumulate: bool = False,
        last: bool = True,
    ) -> Any:
        operands, arrays = (
            [*self._operands],
            [*self._arrays, self._weight][: len(self._operands) + 1],
        )
        factor = self._as_factor(dloss)
        if factor is None:
            operands.append(DLOSS)
            arrays.append(dloss)
        operation = _with_targets(operation, self._smoothed, *operands)
        parameters = *self._parameters, self._scale * (factor or 1)
        if not operation.outputs[0].per_row:
            operation, parameters = self._divided(operation, arrays, parameters)
        dtype = self._dtype if last or self._dtype is FLOAT64 else None
        options = options_of(self._axis, self._device, dtype, accumulate=accumulate)
        return dispatch(operation, arrays, out, options, self._temperature, parameters)

    def reduced(self, losses: Any, out: Any = None, dtype: Any = None) -> Any:
        operation, parameters = self._divided(TOTAL_LOSS, arrays := [losses], (self._scale,))
        return dispatch(
            operation, arrays, out, options_of(None, self._device, dtype), 1.0, parameters
        )

    def _total_weight(self, counted: Any) -> Any:
        """A number where the labels and weights are on the host, and else an array beside them."""
        weights = None if self._weight is None else view_of("weight", self._weight)
        if counted is not None and weights is None:
            return float(counted.size)
        if counted is not None and isinstance(weights, HostView):
            with np.errstate(all="ignore"):
                return float(weights.values()[counted.astype(np.intp)].sum(dtype=np.float64))
        operation = extended(LABELS_WEIGHT, WEIGHT_TABLE) if weights else LABELS_WEIGHT
        arrays = [self._arrays[1], self._weight][: len(operation.inputs)]
        classes, ignore_index, *_ = self._parameters
        total = dispatch(
            operation, arrays, None, options_of(None, self._device), 1.0, (classes, ignore_index)
        )
        inexact = classes > _EXACT_IN_FLOAT32 and (weights or ignore_index >= _EXACT_IN_FLOAT32)
        if inexact and view_of("total", total).dtype is not FLOAT64:
            raise DeviceError("a weighted mean over more than 2^24 classes needs float64")
        return total

    def _divided(
        self, operation: Operation, arrays: list[Any], parameters: Any
    ) -> tuple[Operation, Any]:
        """A mean's divisor is one more parameter, or one more of `arrays`."""
        if self._divisor is None:
            return operation, parameters
        if type(self._divisor) is float:
            return _with_divisor(operation), (*parameters, self._divisor)
        arrays.append(self._divisor)
        return extended(operation, TOTAL_WEIGHT), parameters

    def _as_factor(self, dloss: Any) -> float | None:
        """A number on the host becomes part of the scale, and so is not sent.

        Not so a 0, which must remove even a NaN: only kernels that take `dloss` test for that.
        """
        if type(dloss) is float and dloss:
            return dloss
        view = view_of("dloss", dloss)
        if self._reduction != "none" and math.prod(view.shape) != 1:
            raise ValueError(f"dloss has shape {view.shape}, but the loss is a single number")
        return (
            float(view.values()) or None if isinstance(view, HostView) and not view.shape else None
        )


@cache
def _with_targets(operation: Operation, smoothed: bool, *operands: Operand) -> Operation:
    # A gradient needs these two beside the terms, which in place might have overwritten them.
    reuses_terms = operation.reuses_terms and not {PROBABILITIES, WEIGHTS} & {*operands}
    return extended(operation, *operands, smoothed=smoothed, reuses_terms=reuses_terms)


@cache
def _with_divisor(operation: Operation) -> Operation:
    return replace(operation, parameters=(*operation.parameters, Parameter("total_weight")))


@lru_cache(maxsize=1024)
def _layout(
    shape: Shape, axis: Any, target: Shape, dtype: DType, from_python: bool
) -> tuple[Shape, int, bool]:
    """The shape of the rows, the number of classes, and whether the target holds labels."""
    axis = only_axis(checked_axes(axis, len(shape)), "cross-entropy")
    rows = reduced_shape(shape, (axis,), keepdims=False)
    labelled = target == rows and (dtype.is_integer or (from_python and 0 in rows))
    if labelled or (target == shape and (dtype.is_float or from_python)):
        return rows, shape[axis], labelled
    on_axis_1 = len(shape) > 2 and rows != target == (shape[0], *shape[2:])
    advice = "; for PyTorch's layout, pass axis=1" if on_axis_1 else ""
    raise (TypeError if target in (shape, rows) else ValueError)(
        f"target has dtype {dtype.name} and shape {target}, but must hold integer "
        f"labels of shape {rows}, or floating-point probabilities of shape {shape}{advice}"
    )


def _counted(target: Any, classes: int, ignore_index: int) -> Any:
    """The labels that are not ignored, which must all be classes."""
    labels = target.data
    counted = labels[labels != ignore_index]
    if counted.size and counted.astype(np.uint64).max() >= classes:  # A negative one is huge.
        wrong = ((labels < 0) | (labels >= classes)) & (labels != ignore_index)
        at = [int(i) for i in np.unravel_index(wrong.argmax(), labels.shape)]
        raise ValueError(
            f"target{at or ''} is the label {labels[tuple(at)]}, which is neither one of the "
            f"{classes} classes nor ignore_index={ignore_index}"
        )
    return counted


def _checked_ignore_index(ignore_index: int, labelled: bool) -> int:
    value = checked_int("ignore_index", ignore_index)
    if not -(2**63) <= value < 2**63:
        raise ValueError(f"ignore_index={value} must fit in 64 bits")
    if value >= 0 and not labelled:
        raise ValueError(f"ignore_index={value} needs labels, but target holds probabilities")
    return value
