"""The custom operators, and their gradients. A result has the type of its logits."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from .. import _activations, _cross_entropy, _softmax
from .._arguments import Axis, checked_axes, reduced_shape
from ._registration import differentiate, operator

_ALONG = "int[]? axis, float temperature, str? device"
_MASKS = f"Tensor? mask, Tensor? lengths, bool causal, {_ALONG}"
_FORWARD = f"Tensor x, Tensor? bias, {_MASKS}, int groups"
_BACKWARD = f"Tensor dy, Tensor y, {_MASKS}, int groups"
_REDUCING = f"Tensor x, Tensor? bias, {_MASKS}, bool keepdims"
_SEGMENTS = f"Tensor offsets, {_ALONG}"
_LOSS = (
    "Tensor logits, Tensor target, Tensor? weight, int axis, int ignore_index, "
    "float label_smoothing, float z_loss, str reduction, str? device"
)
_ACTIVATION = "Tensor x, str activation, str? device"


def _like(name: str) -> Any:
    return lambda **arguments: arguments[name].new_empty(arguments[name].shape)


def _laid_out_like_x(x: Tensor, **_: Any) -> Tensor:
    return torch.empty_like(x)


def _one_per_row(x: Tensor, axis: Axis, keepdims: bool = False, **_: Any) -> Tensor:
    return x.new_empty(reduced_shape(x.shape, checked_axes(axis, x.ndim), keepdims))


def _blank_loss(logits: Tensor, axis: int, reduction: str, **_: Any) -> Tensor:
    shape = _one_per_row(logits, axis).shape if reduction == "none" else ()
    return logits.new_empty(shape, dtype=torch.promote_types(logits.dtype, torch.float32))


softmax = operator(_softmax.softmax, _FORWARD, _like("x"))
softmax_backward = operator(_softmax.softmax_backward, _BACKWARD, _like("y"))
log_softmax = operator(_softmax.log_softmax, _FORWARD, _like("x"))
log_softmax_backward = operator(_softmax.log_softmax_backward, _BACKWARD, _like("y"))
logsumexp = operator(_softmax.logsumexp, _REDUCING, _one_per_row)
logsumexp_backward = operator(_softmax.logsumexp_backward, f"Tensor dy, {_REDUCING}", _like("x"))
segment_softmax = operator(_softmax.segment_softmax, f"Tensor x, {_SEGMENTS}", _like("x"))
segment_softmax_backward = operator(
    _softmax.segment_softmax_backward, f"Tensor dy, Tensor y, {_SEGMENTS}", _like("y")
)
cross_entropy = operator(_cross_entropy.cross_entropy, _LOSS, _blank_loss)
cross_entropy_backward = operator(
    _cross_entropy.cross_entropy_backward, f"Tensor dloss, {_LOSS}", _like("logits")
)
activate = operator(_activations.activate, _ACTIVATION, _laid_out_like_x)
activate_backward = operator(
    _activations.activate_backward, f"Tensor dy, {_ACTIVATION}", _laid_out_like_x
)


def _of_x(backward: Any, needs: Any, *arguments: Any) -> tuple[Tensor]:
    return (backward(*arguments),)


def _of_x_and_bias(
    backward: Any, needs: Any, dy: Tensor, saved: Tensor, bias: Any, *options: Any
) -> tuple[Tensor, Tensor | None]:
    dx = backward(dy, saved, *[bias] * (backward is logsumexp_backward), *options)
    *_, temperature, _, _ = options
    return dx, dx.sum_to_size(bias.shape).to(bias.dtype) * temperature if needs[1] else None


def _of_logits_and_target(
    needs: Any, dloss: Tensor, logits: Tensor, target: Tensor, weight: Any, *options: Any
) -> tuple[Tensor | None, Tensor | None]:
    dlogits = cross_entropy_backward(dloss, logits, target, weight, *options) if needs[0] else None
    if not needs[1]:
        return dlogits, None

    axis, _, label_smoothing, _, reduction, device = options
    log_p = log_softmax(logits, None, None, None, False, [axis], 1.0, device, 1).movedim(axis, -1)
    if reduction == "mean":
        dloss = dloss / log_p.shape[:-1].numel()
    dtarget = log_p.to(dloss.dtype) * (dloss * (label_smoothing - 1)).unsqueeze(-1)
    return dlogits, (dtarget if weight is None else dtarget * weight.to(dtarget)).movedim(-1, axis)


differentiate(softmax, 4, partial(_of_x_and_bias, softmax_backward), from_result=True)
differentiate(log_softmax, 4, partial(_of_x_and_bias, log_softmax_backward), from_result=True)
differentiate(logsumexp, 4, partial(_of_x_and_bias, logsumexp_backward))
differentiate(segment_softmax, 2, partial(_of_x, segment_softmax_backward), from_result=True)
differentiate(cross_entropy, 3, _of_logits_and_target)
differentiate(activate, 1, partial(_of_x, activate_backward))
