"""Cross-entropy and its gradient.

The logits are passed over once. What is left has a value for each row: a mean first adds up the
weights of the labels, and a mean or a sum ends by adding up the rows' losses.
"""

import math
from typing import Any

from . import _operations as operations
from ._arguments import checked_axes, checked_int, checked_number, only_axis, reduced_shape
from ._arrays import view_of
from ._arrays.host import HostView
from ._arrays.kind import View, is_from_python
from ._call import LossSettings
from ._devices import DeviceSpec
from ._dispatch import dispatch
from ._dtypes import FLOAT64
from ._errors import DeviceError
from ._operands import Operand
from ._operations import Operation, extended

_REDUCTIONS = "mean", "sum", "none"
_EXACT_IN_FLOAT32 = 2**24
_ARGUMENT_NAMES = {"x": "logits", "label": "target", "labels": "target", "losses": "logits"}


def cross_entropy(
    logits: Any,
    target: Any,
    axis: int = -1,
    *,
    weight: Any = None,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    reduction: str = "mean",
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """PyTorch's `cross_entropy` along `axis`, plus `z_loss * logsumexp**2` for each counted row.

    `target` holds a class index for each row, or probabilities in the shape of `logits`. The loss
    of 16-bit logits is float32. An index out of range is a ValueError if `target` is on the host,
    and makes its row NaN if `target` is on a device.
    """
    options = weight, ignore_index, label_smoothing, z_loss, reduction
    loss = _Loss(logits, target, axis, *options, device)
    if reduction == "none":
        return loss.of_rows(operations.ROW_LOSSES, {}, out)
    return loss.reduced(loss.of_rows(operations.ROW_LOSSES, {}), loss.divisor(), out)


def cross_entropy_backward(
    dloss: Any,
    logits: Any,
    target: Any,
    axis: int = -1,
    *,
    weight: Any = None,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    reduction: str = "mean",
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `logits`, from the gradient `dloss` for `cross_entropy(logits, target)`.

    `dloss` is a number, or has the loss's shape. With `accumulate`, the gradient is added to `out`.
    """
    options = weight, ignore_index, label_smoothing, z_loss, reduction
    loss = _Loss(logits, target, axis, *options, device)
    return loss.of_rows(operations.LOSS_GRADIENT, loss.divisor(), out, accumulate, dloss)


def cross_entropy_with_grad(
    logits: Any,
    target: Any,
    axis: int = -1,
    *,
    weight: Any = None,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    reduction: str = "mean",
    dloss: Any = 1.0,
    out: Any = None,
    device: DeviceSpec = None,
) -> tuple[Any, Any]:
    """`cross_entropy` and its gradient, for one read of `logits` and one write.

    `out` takes the gradient, and may be `logits`. `dloss` is as in `cross_entropy_backward`: it
    scales the gradient before that is rounded, as float16 training needs, and not the loss.
    """
    options = weight, ignore_index, label_smoothing, z_loss, reduction
    loss = _Loss(logits, target, axis, *options, device)
    divisor = loss.divisor()
    gradient, losses = loss.of_rows(operations.GRADIENT_AND_LOSSES, divisor, out, dloss=dloss)
    return losses if reduction == "none" else loss.reduced(losses, divisor), gradient


Inputs = dict[Operand, Any]


class _Loss:
    """The checked options of a call, and its steps. Only a last step is given the caller's `out`.

    The steps check the arrays.
    """

    def __init__(
        self,
        logits: Any,
        target: Any,
        axis: int,
        weight: Any,
        ignore_index: int,
        label_smoothing: float,
        z_loss: float,
        reduction: str,
        device: DeviceSpec,
    ) -> None:
        if not isinstance(reduction, str) or reduction not in _REDUCTIONS:
            raise ValueError(f"reduction={reduction!r} is unknown; it must be one of {_REDUCTIONS}")
        self._logits, self._target, self._weight = logits, target, weight
        self._reduction, self._device = reduction, device

        of_logits, of_target = view_of("logits", logits), view_of("target", target)
        self._sends_target = isinstance(of_target, HostView) and not isinstance(of_logits, HostView)
        shape = of_logits.shape
        self._axis = only_axis(checked_axes(axis, len(shape)), "cross-entropy")
        self._rows_shape = reduced_shape(shape, (self._axis,), keepdims=False)
        self._labelled = _holds_labels(of_target, shape, self._rows_shape)
        self._settings = LossSettings(
            shape[self._axis],
            _checked_ignore_index(ignore_index, self._labelled),
            checked_number(
                "label_smoothing", label_smoothing, "from 0 to 1", lambda e: 0 <= e <= 1
            ),
            checked_number("z_loss", z_loss, "a finite number", math.isfinite),
        )
        if reduction == "mean" and not self._labelled:
            rows = math.prod(self._rows_shape)
            self._settings = self._settings._replace(scale=1 / rows if rows else math.nan)

    def divisor(self) -> Inputs:
        """For a mean over labels, their total weight. It stays where they are."""
        if self._reduction != "mean" or not self._labelled:
            return {}
        weighted = self._weight is not None
        table = {operations.WEIGHT_TABLE: self._weight} if weighted else {}
        # Arrays that are only sent beside the logits must not wake a device of their own.
        sent = self._sends_target and all(_is_on_host("weight", each) for each in table.values())
        device = "numpy" if sent else self._device
        total = self._step(operations.LABELS_WEIGHT, self._target, table, device)
        inexact = self._settings.classes > _EXACT_IN_FLOAT32 and (
            weighted or self._settings.ignore_index >= _EXACT_IN_FLOAT32
        )
        if inexact and view_of("total", total).dtype is not FLOAT64:
            raise DeviceError("a weighted mean over more than 2^24 classes needs float64")
        return {operations.TOTAL_WEIGHT: total}

    def of_rows(
        self,
        operation: Operation,
        divisor: Inputs,
        out: Any = None,
        accumulate: bool = False,
        dloss: Any = 1.0,
    ) -> Any:
        inputs = {operations.LABEL if self._labelled else operations.PROBABILITIES: self._target}
        smoothed = self._settings.label_smoothing > 0
        if self._weight is not None:
            # A lone row's weights might be its `out`, which a table cannot.
            one_each = self._labelled and not smoothed and self._rows_shape
            inputs[operations.WEIGHT_TABLE if one_each else operations.WEIGHTS] = self._weight
        factor, upstream = self._split(dloss)
        options = self._device, out, self._axis, accumulate, smoothed, factor
        return self._step(operation, self._logits, inputs | upstream | divisor, *options)

    def reduced(self, losses: Any, divisor: Inputs, out: Any = None) -> Any:
        return self._step(operations.TOTAL_LOSS, losses, divisor, self._device, out)

    def _split(self, dloss: Any) -> tuple[float, Inputs]:
        """A number on the host becomes part of the scale, and so is not sent.

        Not so a 0, which must remove even a NaN: only kernels that take `dloss` test for that.
        """
        if type(dloss) is float and dloss:
            return dloss, {}
        view = view_of("dloss", dloss)
        if self._reduction != "none" and math.prod(view.shape) != 1:
            raise ValueError(f"dloss has shape {view.shape}, but the loss is a single number")
        if isinstance(view, HostView) and not view.shape and view.values():
            return float(view.values()), {}
        return 1.0, {operations.DLOSS: dloss}

    def _step(
        self,
        operation: Operation,
        first: Any,
        others: Inputs,
        device: DeviceSpec,
        out: Any = None,
        axis: int | None = None,
        accumulate: bool = False,
        smoothed: bool = False,
        factor: float = 1.0,
    ) -> Any:
        operation = extended(operation, *others, smoothed=smoothed)
        names = [_ARGUMENT_NAMES.get(operand.name, operand.name) for operand in operation.inputs]
        arrays = dict(zip(names, [first, *others.values()], strict=True))
        loss = self._settings
        if factor != 1:
            loss = loss._replace(scale=loss.scale * factor)
        return dispatch(operation, arrays, out, device, axis, accumulate=accumulate, loss=loss)


def _is_on_host(name: str, array: Any) -> bool:
    return isinstance(view_of(name, array), HostView)


def _holds_labels(target: View, shape: tuple[int, ...], rows_shape: tuple[int, ...]) -> bool:
    from_python = is_from_python(target)
    if target.shape == rows_shape and (
        target.dtype.is_integer or (from_python and 0 in rows_shape)
    ):
        return True
    if target.shape == shape and (target.dtype.is_float or from_python):
        return False
    on_axis_1 = len(shape) > 2 and rows_shape != target.shape == (shape[0], *shape[2:])
    advice = "; for PyTorch's layout, pass axis=1" if on_axis_1 else ""
    error = TypeError if target.shape in (shape, rows_shape) else ValueError
    raise error(
        f"target has dtype {target.dtype.name} and shape {target.shape}, but must hold integer "
        f"labels of shape {rows_shape}, or floating-point probabilities of shape {shape}{advice}"
    )


def _checked_ignore_index(ignore_index: int, labelled: bool) -> int:
    value = checked_int("ignore_index", ignore_index)
    if not -(2**63) <= value < 2**63:
        raise ValueError(f"ignore_index={value} must fit in 64 bits")
    if value >= 0 and not labelled:
        raise ValueError(f"ignore_index={value} needs labels, but target holds probabilities")
    return value
