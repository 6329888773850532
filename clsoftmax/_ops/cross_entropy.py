"""The public functions of cross-entropy. loss.py has its operations and steps."""

from typing import Any

from .._core.operation import register
from .._runtime.devices import DeviceSpec
from .loss import GRADIENT, GRADIENT_AND_LOSSES, ROW_LOSSES, Loss


def cross_entropy(
    logits: Any,
    target: Any,
    axis: int = -1,
    *,
    temperature: Any = 1.0,
    weight: Any = None,
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    z_loss: float = 0.0,
    reduction: str = "mean",
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """PyTorch's `cross_entropy` along `axis`, plus `z_loss * logsumexp**2` for each counted row.

    `target` holds a class index for each row, or probabilities in the shape of `logits`. The loss
    of 16-bit logits is float32. An index out of range is a ValueError if `target` is on the host,
    and makes its row NaN if `target` is on a device.
    """
    options = temperature, weight, ignore_index, label_smoothing, z_loss, reduction
    loss = Loss(logits, target, axis, *options, dtype, device)
    if reduction == "none":
        return loss.of_rows(ROW_LOSSES, out)
    return loss.reduced(loss.of_rows(ROW_LOSSES, last=False), out, dtype)


def cross_entropy_backward(
    dloss: Any,
    logits: Any,
    target: Any,
    axis: int = -1,
    *,
    temperature: Any = 1.0,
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

    `dloss` is a number, or has the loss's shape. With `accumulate`, the gradient is added to `out`.
    """
    options = temperature, weight, ignore_index, label_smoothing, z_loss, reduction
    loss = Loss(logits, target, axis, *options, dtype, device)
    return loss.of_rows(GRADIENT, out, dloss, accumulate)


def cross_entropy_with_grad(
    logits: Any,
    target: Any,
    axis: int = -1,
    *,
    temperature: Any = 1.0,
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

    `out` and `dtype` are the gradient's, and `out` may be `logits`. `dloss` is as in
    `cross_entropy_backward`: it scales the gradient before that is rounded, as float16 training
    needs, and not the loss.
    """
    options = temperature, weight, ignore_index, label_smoothing, z_loss, reduction
    loss = Loss(logits, target, axis, *options, dtype, device)
    gradient, losses = loss.of_rows(GRADIENT_AND_LOSSES, out, dloss)
    return losses if reduction == "none" else loss.reduced(losses), gradient


register(cross_entropy, cross_entropy_backward, ROW_LOSSES)
