"""The loss of independent yes-or-no labels. cl/ops/sigmoid_cross_entropy.cl gives the formulas."""

import math
from functools import cache
from typing import Any

import numpy as np

from .._arrays import is_dask, outline_of, view_of
from .._core.docstrings import with_shared_parameters
from .._core.operands import OUT, Holds, Operand, Parameter, Span
from .._core.operation import Operation, register
from .._core.views import HostView
from .._host.numpy.rows import Rows, Table
from .._runtime.arguments import Options, check_reduction, options_of
from .._runtime.devices import DeviceSpec
from .elements import on_elements


def _formula(rows: Rows, x: Table, truth: Table, total_scale: float, **given: Any) -> Any:
    operation, weight, decay = rows.operation, given.get("weight", 1), np.exp(-np.abs(x))
    a, b = (1 - truth) * weight, truth * given.get("pos_weight", 1) * weight
    on_wrong_side = np.where(x > 0, a, b)
    losses = (a + b) * np.log1p(decay) + on_wrong_side * np.where(on_wrong_side == 0, 0, np.abs(x))
    if operation.has_total:
        total, scale = rows.scaled_sum(losses)
        losses = total * total_scale / scale
    if "gradient_scale" not in given:
        return losses
    scale = given["gradient_scale"] * given.get("dloss", 1)
    dx = np.where(x > 0, a - b * decay, a * decay - b) / (1 + decay) * scale
    return np.where(scale == 0, 0, dx), losses


@cache
def operation_for(gradient: bool, loss: Span | None, *factors: str) -> Operation:
    """`loss` says what there is a loss for: each element, or the whole array as one row."""
    inputs = (
        Operand("x", holds=Holds.LOGITS, argument="logits"),
        Operand("truth", holds=Holds.REALS, argument="target"),
        *(Operand(name, holds=Holds.REALS, broadcasts=True, small=True) for name in factors),
    )
    outputs = [OUT] * gradient
    outputs += [Operand("losses" if gradient else "out", loss, Holds.REALS)] if loss else []
    parameters = map(Parameter, ["total_scale", *["gradient_scale"] * gradient])
    return Operation(
        "sigmoid_cross_entropy",
        inputs,
        _formula,
        outputs=(*outputs,),
        parameters=(*parameters,),
        allows_coarse_exp=True,
    )


@with_shared_parameters
def sigmoid_cross_entropy(
    logits: Any,
    target: Any,
    *,
    weight: Any = None,
    pos_weight: Any = None,
    reduction: str = "mean",
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """PyTorch's `binary_cross_entropy_with_logits`. A confident prediction keeps its tiny loss.

    Parameters
    ----------
    logits : array
        The log-odds that each element is positive.
    target : array
        The probability that each element is positive, in the shape of `logits`.
    weight : array, optional
        A factor for each element's loss. It broadcasts.
    pos_weight : array, optional
        A factor for the term of the positive class. It broadcasts, so one for each label lies
        along the last axis.
    reduction : "mean", "sum" or "none"
        How the elements' losses are combined. A mean divides by their number.

    Returns
    -------
    array
        One loss, or with `reduction="none"` each element's. It is float32 for 16-bit logits.

    Examples
    --------
    >>> [f"{loss:.3g}" for loss in cs.sigmoid_cross_entropy([0, 40], [1, 1], reduction="none")]
    ['0.693', '4.25e-18']
    """
    loss = _Loss(logits, target, reduction, weight=weight, pos_weight=pos_weight)
    return loss.value(out, options_of(None, device, dtype))


@with_shared_parameters
def sigmoid_cross_entropy_backward(
    dloss: Any,
    logits: Any,
    target: Any,
    *,
    weight: Any = None,
    pos_weight: Any = None,
    reduction: str = "mean",
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient of `sigmoid_cross_entropy`.

    Parameters
    ----------
    logits : array
        The log-odds that each element is positive.
    target : array
        The probability that each element is positive, in the shape of `logits`.
    weight : array, optional
        A factor for each element's loss. It broadcasts.
    pos_weight : array, optional
        A factor for the term of the positive class. It broadcasts, so one for each label lies
        along the last axis.
    reduction : "mean", "sum" or "none"
        How the elements' losses are combined. A mean divides by their number.

    Returns
    -------
    array
        The gradient for `logits`, in their type.

    Examples
    --------
    >>> cs.sigmoid_cross_entropy_backward(1.0, [0, 0], [1, 0]).tolist()
    [-0.25, 0.25]
    """
    loss = _Loss(logits, target, reduction, weight=weight, pos_weight=pos_weight)
    options = options_of(None, device, dtype, accumulate=accumulate)
    return loss.gradient(dloss, out, options, with_loss=False)


@with_shared_parameters
def sigmoid_cross_entropy_with_grad(
    logits: Any,
    target: Any,
    *,
    weight: Any = None,
    pos_weight: Any = None,
    reduction: str = "mean",
    dloss: Any = 1.0,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> tuple[Any, Any]:
    """`sigmoid_cross_entropy` and its gradient, for one read of the inputs and one write.

    Parameters
    ----------
    logits : array
        The log-odds that each element is positive.
    target : array
        The probability that each element is positive, in the shape of `logits`.
    weight : array, optional
        A factor for each element's loss. It broadcasts.
    pos_weight : array, optional
        A factor for the term of the positive class. It broadcasts, so one for each label lies
        along the last axis.
    reduction : "mean", "sum" or "none"
        How the elements' losses are combined. A mean divides by their number.

    Returns
    -------
    (array, array)
        The loss, which `dloss` leaves alone, and the gradient for `logits`. `dtype` and `out` are
        the gradient's, and `out` may be `logits`.

    Examples
    --------
    >>> loss, gradient = cs.sigmoid_cross_entropy_with_grad([0, 0], [1, 0])
    >>> round(float(loss), 3), gradient.tolist()
    (0.693, [-0.25, 0.25])
    """
    loss = _Loss(logits, target, reduction, weight=weight, pos_weight=pos_weight)
    gradient, value = loss.gradient(dloss, out, options_of(None, device, dtype), with_loss=True)
    return value, gradient


class _Loss:
    """The checked arguments of a call."""

    def __init__(self, logits: Any, target: Any, reduction: str, **weights: Any) -> None:
        check_reduction(reduction)
        self._arrays, self._reduction = [logits, target], reduction
        self._span = Span.ELEMENT if reduction == "none" else Span.ROW
        self._scale = _inverse_size(logits) if reduction == "mean" else 1.0
        self._weights = {name: array for name, array in weights.items() if array is not None}

    def value(self, out: Any, options: Options) -> Any:
        key, arrays = (False, self._span, *self._weights), [*self._arrays, *self._weights.values()]
        return on_elements(operation_for, key, arrays, out, options, (self._scale,))

    def gradient(self, dloss: Any, out: Any, options: Options, *, with_loss: bool) -> Any:
        factors, number = self._weights, _as_number(dloss, self._reduction)
        if number is None:
            factors, number = factors | {"dloss": dloss}, 1.0
        key = True, self._span if with_loss else None, *factors
        arrays, scales = [*self._arrays, *factors.values()], (self._scale, self._scale * number)
        return on_elements(operation_for, key, arrays, out, options, scales)


def _shape_of(name: str, array: Any) -> Any:
    return array.shape if is_dask(array) else outline_of(name, array)[1]


def _inverse_size(logits: Any) -> float:
    size = math.prod(_shape_of("logits", logits))
    if math.isnan(size):
        raise ValueError("a mean needs the size of logits; call compute_chunk_sizes()")
    return 1 / size if size else math.nan


def _as_number(dloss: Any, reduction: str) -> float | None:
    """A number on the host becomes part of the gradient's scale, and so is not sent."""
    if type(dloss) is float:
        return dloss
    shape = _shape_of("dloss", dloss)
    if reduction != "none" and math.prod(shape) != 1:
        raise ValueError(f"dloss has shape {shape}, but the loss is a single number")
    view = None if shape or is_dask(dloss) else view_of("dloss", dloss)
    return float(view.values()) if isinstance(view, HostView) else None


register(sigmoid_cross_entropy, sigmoid_cross_entropy_backward, operation_for(False, Span.ELEMENT))
