"""Cross-entropy and its gradient.

The logits are passed over once. What is left has a value for each row: a mean first adds up the
weights of the labels, and a mean or a sum ends by adding up the rows' losses.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from .._arrays import outline_of, view_of
from .._core.docstrings import with_shared_parameters
from .._core.dtypes import FLOAT64, DType
from .._core.errors import DeviceError
from .._core.operation import Operation, extended, register
from .._core.views import HostView, Shape
from .._runtime import arguments
from .._runtime.arguments import checked_dtype, checked_number, options_of
from .._runtime.devices import DeviceSpec
from .._runtime.dispatch import dispatch
from . import loss
from .classes import WHOLE, Share, checked_ignore_index, count_labels
from .options import with_cap

_EXACT_IN_FLOAT32 = 2**24


@with_shared_parameters
def cross_entropy(
    logits: Any,
    target: Any,
    axis: int = -1,
    *,
    temperature: Any = 1.0,
    logit_softcap: float | None = None,
    weight: Any = None,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    reduction: str = "mean",
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The loss `-log_softmax(logits)[target]`, with the meaning of PyTorch's `cross_entropy`.

    Parameters
    ----------
    axis : int
        The axis of the classes. For PyTorch's layout, pass 1.

    Returns
    -------
    array
        The loss: one value, or with `reduction="none"` one for each row. It is float32 for 16-bit
        logits. If every label is ignored, the sum is 0 and the mean is NaN.

    Examples
    --------
    >>> logits = [[0.0, 0.0], [0.0, 2.0]]
    >>> cs.cross_entropy(logits, [0, 1], reduction="none").round(3)
    array([0.693, 0.127])
    >>> print(f"{cs.cross_entropy(logits, [0, 1]):.3f}")
    0.410
    """
    options = temperature, logit_softcap, weight, ignore_index, label_smoothing, z_loss, reduction
    return LossSteps(logits, target, axis, *options, device).loss(dtype, out)


@with_shared_parameters
def cross_entropy_backward(
    dloss: Any,
    logits: Any,
    target: Any,
    axis: int = -1,
    *,
    temperature: Any = 1.0,
    logit_softcap: float | None = None,
    weight: Any = None,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    reduction: str = "mean",
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `logits`, from the gradient `dloss` for `cross_entropy(logits, target)`.

    The options must be those of the forward call.

    Parameters
    ----------
    axis : int
        The axis of the classes. For PyTorch's layout, pass 1.

    Returns
    -------
    array
        The gradient, in the shape of `logits`. Where `dloss` is 0 it is 0, whatever the row holds.

    Examples
    --------
    >>> cs.cross_entropy_backward(1.0, [[0.0, 0.0]], [1]).round(3)
    array([[ 0.5, -0.5]])
    """
    options = temperature, logit_softcap, weight, ignore_index, label_smoothing, z_loss, reduction
    steps = LossSteps(logits, target, axis, *options, device)
    return steps.of_rows(loss.GRADIENT, dtype, out, dloss, accumulate)


@with_shared_parameters
def cross_entropy_with_grad(
    logits: Any,
    target: Any,
    axis: int = -1,
    *,
    temperature: Any = 1.0,
    logit_softcap: float | None = None,
    weight: Any = None,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    reduction: str = "mean",
    dloss: Any = 1.0,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> tuple[Any, Any]:
    """`cross_entropy` and its gradient, for one read of `logits` and one write.

    Parameters
    ----------
    axis : int
        The axis of the classes. For PyTorch's layout, pass 1.
    dtype : dtype, optional
        The gradient's type: float16, bfloat16, float32 or float64.
    out : array, optional
        Takes the gradient. It has that result's shape and type, and may be `logits`.

    Returns
    -------
    loss : array
        As from `cross_entropy`; `dloss` does not scale it. For arrays on a device, it is there too.
    gradient : array
        As from `cross_entropy_backward`, in the shape of `logits`.

    Examples
    --------
    >>> loss, gradient = cs.cross_entropy_with_grad([[0.0, 0.0]], [1])
    >>> print(f"{loss:.3f}", gradient.round(3))
    0.693 [[ 0.5 -0.5]]
    """
    options = temperature, logit_softcap, weight, ignore_index, label_smoothing, z_loss, reduction
    steps = LossSteps(logits, target, axis, *options, device)
    gradient, losses = steps.of_rows(loss.GRADIENT_AND_LOSSES, dtype, out, dloss)
    return losses if reduction == "none" else steps.reduced(losses), gradient


register(cross_entropy, cross_entropy_backward, loss.ROW_LOSSES)


class LossSteps:
    """The checked options of a call, and the operations that it runs in turn.

    A mean first needs its divisor: a number where the host can count the labels, and else the
    result of a launch. Then come `of_rows` and `reduced`. `dispatch` sends labels from the host.
    """

    def __init__(
        self, logits: Any, target: Any, axis: int, *options: Any, share: Share = WHOLE
    ) -> None:
        self._temperature, self._cap, weight, ignore_index, smoothing, z_loss = options[:6]
        reduction, device = options[6:]
        arguments.check_reduction(reduction)
        self._axis, self._reduction, self._device = options_of(axis, device).axis, reduction, device
        queue, *outline = outline_of("target", target)
        rows, own, labelled = _layout(outline_of("logits", logits)[1], self._axis, *outline)
        self._share, classes = share, share.classes(own)
        ignore_index = _checked_ignore_index(ignore_index, labelled)
        smoothing = checked_number("label_smoothing", smoothing, "from 0 to 1", _is_a_share)
        z_loss = checked_number("z_loss", z_loss, "a finite number", math.isfinite)
        # These are the parameters of `loss.ROW_LOSSES` in order, less the scale.
        self._parameters = classes, ignore_index, 1 - smoothing, smoothing / max(classes, 1), z_loss

        self._smoothed, self._arrays = smoothing > 0, [logits, target]
        self._operands = [loss.LABEL if labelled else loss.PROBABILITIES]
        if weight is not None:
            if (shape := outline_of("weight", weight)[1]) != (classes,):
                raise ValueError(f"weight has shape {shape}, but must have shape {(classes,)}")
            # A lone row's weights might be its `out`, which a table cannot.
            one_each = labelled and rows and not smoothing
            self._operands.append(loss.WEIGHT_TABLE if one_each else loss.CLASS_WEIGHTS)
            self._arrays.append(
                weight if one_each or own == classes else weight[share.first :][:own]
            )

        labels: Any = view_of("target", target) if labelled and not queue else None
        count = labels and count_labels("target", labels.data, classes, ignore_index)
        self._scale, self._divisor = 1.0, None
        if reduction == "mean" and labels and weight is None:
            self._divisor = float(count)
        elif reduction == "mean" and labelled:
            self._divisor = self._total_weight(target, weight, labels)
        elif reduction == "mean":
            self._scale = 1 / math.prod(rows) if math.prod(rows) else math.nan

    def of_rows(
        self,
        operation: Operation,
        dtype: Any,
        out: Any = None,
        dloss: Any = 1.0,
        accumulate: bool = False,
    ) -> Any:
        operands, arrays, factor = self._operands, [*self._arrays], self._as_factor(dloss)
        if not factor:
            operands, arrays = [*operands, loss.DLOSS], [*arrays, dloss]
        operation = loss.with_targets(operation, self._smoothed, *operands)
        operation, cap = with_cap(operation, "logit_softcap", self._cap)
        parameters = *self._parameters, self._scale * (factor or 1), *cap
        if not operation.outputs[0].per_row:
            operation, parameters = self._divided(operation, arrays, parameters)
        options = options_of(self._axis, self._device, dtype, accumulate=accumulate)
        return self._share.along_rows(
            operation, arrays, out, options, self._temperature, parameters
        )

    def loss(self, dtype: Any = None, out: Any = None) -> Any:
        if self._reduction == "none":
            return self.of_rows(loss.ROW_LOSSES, dtype, out)
        wide = FLOAT64 if checked_dtype(dtype) is FLOAT64 else None
        return self.reduced(self.of_rows(loss.ROW_LOSSES, wide), dtype, out)

    def reduced(self, losses: Any, dtype: Any = None, out: Any = None) -> Any:
        arrays, options = [losses], options_of(None, self._device, dtype)
        operation, parameters = self._divided(loss.TOTAL_LOSS, arrays, (self._scale,))
        return dispatch(operation, arrays, out, options, 1.0, parameters)

    def _total_weight(self, target: Any, weight: Any, labels: HostView | None) -> Any:
        """A number where the labels and weights are on the host, and else an array beside them."""
        (classes, ignore_index, *_), weighted = self._parameters, weight is not None
        arrays = [target, weight][: 1 + weighted]
        if labels and isinstance(weights := view_of("weight", weight), HostView):
            counted = labels.data[labels.data != ignore_index].astype(np.intp)
            with np.errstate(all="ignore"):
                return float(weights.values()[counted].sum(dtype=np.float64))
        operation = extended(loss.LABELS_WEIGHT, *[loss.WEIGHT_TABLE] * weighted)
        options = options_of(None, self._device)
        total = dispatch(operation, arrays, None, options, 1.0, (classes, ignore_index))
        inexact = classes > _EXACT_IN_FLOAT32 and (weighted or ignore_index >= _EXACT_IN_FLOAT32)
        if inexact and view_of("total", total).dtype is not FLOAT64:
            raise DeviceError("a weighted mean over more than 2^24 classes needs float64")
        return total

    def _divided(self, operation: Operation, arrays: list[Any], parameters: Any) -> tuple[Any, Any]:
        if self._divisor is None:
            return operation, parameters
        if type(self._divisor) is float:
            return loss.with_total_weight(operation, True), (*parameters, self._divisor)
        arrays.append(self._divisor)
        return loss.with_total_weight(operation, False), parameters

    def _as_factor(self, dloss: Any) -> float | None:
        """A number on the host becomes part of the scale, and so is not sent.

        Not so a 0, which must remove even a NaN: only kernels that take `dloss` test for that.
        """
        if type(dloss) is float:
            return dloss
        queue, shape, *_ = outline_of("dloss", dloss)
        if self._reduction != "none" and math.prod(shape) != 1:
            raise ValueError(f"dloss has shape {shape}, but the loss is a single number")
        number: Any = None if queue or shape else view_of("dloss", dloss)
        return number and float(number.values())


@lru_cache(maxsize=1024)
def _layout(
    shape: Shape, axis: Any, target: Shape, dtype: DType, from_python: bool
) -> tuple[Shape, int, bool]:
    """The shape of the rows, the number of classes, and whether the target holds labels."""
    axis = arguments.only_axis(arguments.checked_axes(axis, len(shape)), "cross-entropy")
    rows = arguments.reduced_shape(shape, (axis,), keepdims=False)
    labelled = target == rows and (dtype.is_integer or (from_python and 0 in rows))
    if labelled or (target == shape and (dtype.is_float or from_python)):
        return rows, shape[axis], labelled
    on_axis_1 = len(shape) > 2 and rows != target == (shape[0], *shape[2:])
    advice = "; for PyTorch's layout, pass axis=1" if on_axis_1 else ""
    raise (TypeError if target in (shape, rows) else ValueError)(
        f"target has dtype {dtype.name} and shape {target}, but must hold integer "
        f"labels of shape {rows}, or floating-point probabilities of shape {shape}{advice}"
    )


def _is_a_share(number: float) -> bool:
    return 0 <= number <= 1


def _checked_ignore_index(ignore_index: int, labelled: bool) -> int:
    value = checked_ignore_index(ignore_index)
    if value >= 0 and not labelled:
        raise ValueError(f"ignore_index={value} needs labels, but target holds probabilities")
    return value
