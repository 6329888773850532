"""The gradients that no backward function gives, in PyTorch's own operations.

Each takes the gradient for the logits, if that was needed, and then the call's arguments.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from .._core.operation import FUNCTIONS
from .._runtime.arguments import checked_axes, reduced_shape


def _activation_bias_gradient(dx: Tensor, bias: Tensor, **_: Any) -> Tensor:
    return dx.to(torch.promote_types(dx.dtype, bias.dtype)).sum_to_size(bias.shape)


def _bias_gradient(dx: Tensor, bias: Tensor, temperatures: Any, axis: Any, **given: Any) -> Tensor:
    if temperatures is None:
        return dx.sum_to_size(bias.shape) * given["temperature"]
    if temperatures.ndim < dx.ndim:
        axes = checked_axes(axis and tuple(axis), dx.ndim)
        temperatures = temperatures.expand(reduced_shape(dx.shape, axes, False))
        temperatures = temperatures.reshape(reduced_shape(dx.shape, axes, True))
    return (dx * temperatures.to(dx.device)).sum_to_size(bias.shape)


def _target_gradient(
    _: Any, dloss: Tensor, logits: Tensor, target: Tensor, weight: Any, **given: Any
) -> Tensor:
    from ._operators import operator_for  # That module is built on this one.

    plain = {**given, "x": logits, "causal": "False", "groups": 1}
    log_p, (axis,) = operator_for(FUNCTIONS["log_softmax"])(**plain), given["axis"]
    log_p = log_p.movedim(axis, -1).to(torch.promote_types(dloss.dtype, torch.float32))
    rows = log_p.shape[:-1].numel() if given["reduction"] == "mean" else 1
    factor = (dloss * (given["label_smoothing"] - 1) / rows).unsqueeze(-1)
    factor = factor if weight is None else factor * weight.to(log_p)
    # A probability of 0 on a logit of -inf adds nothing to the loss, and so gets no gradient.
    idle = (factor == 0) | ((target.movedim(axis, -1) == 0) & log_p.isneginf())
    return torch.where(idle, 0, log_p * factor).movedim(-1, axis)


def _binary_target_gradient(
    _: Any,
    dloss: Tensor,
    logits: Tensor,
    target: Tensor,
    weight: Any,
    pos_weight: Any,
    **given: Any,
) -> Tensor:
    x = logits.to(torch.promote_types(dloss.dtype, torch.float32))
    slope = -x if pos_weight is None else logsigmoid(-x) - pos_weight.to(x) * logsigmoid(x)
    factor = dloss / x.numel() if given["reduction"] == "mean" else dloss
    factor = factor if weight is None else factor * weight.to(x)
    # An infinite logit that is right adds nothing to the loss, and so gives no gradient.
    idle = (factor == 0) | (x.isinf() & (target == (x > 0)))
    return torch.where(idle, 0, slope * factor)


# By function and operand.
OTHER_GRADIENTS: dict[tuple[str, str], Callable[..., Tensor]] = {
    **{
        (name, "bias"): _bias_gradient
        for name, each in FUNCTIONS.items()
        if each.operation.statistic
    },
    ("activate", "bias"): _activation_bias_gradient,
    ("cross_entropy", "target"): _target_gradient,
    ("sigmoid_cross_entropy", "target"): _binary_target_gradient,
}
