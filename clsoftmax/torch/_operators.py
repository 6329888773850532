"""The custom operators, and their gradients."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from .. import _activations, _cross_entropy, _softmax
from .._arguments import Axis, checked_axes, reduced_shape
from ._registration import Operator

_ALONG = "int[]? axis, float temperature, str? device"
_MASKS = f"Tensor? mask, Tensor? lengths, str causal, {_ALONG}"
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
    def blank(**arguments: Any) -> Tensor:
        model = arguments[name]
        dtype = torch.promote_types(model.dtype, arguments.get("dy", model).dtype)
        return model.new_empty(model.shape, dtype=dtype)

    return blank


def _laid_out_like_x(x: Tensor, **_: Any) -> Tensor:
    return torch.empty_like(x)


def _one_per_row(x: Tensor, axis: Axis, keepdims: bool = False, **_: Any) -> Tensor:
    return x.new_empty(reduced_shape(x.shape, checked_axes(axis, x.ndim), keepdims))


def _blank_loss(logits: Tensor, axis: int, reduction: str, **_: Any) -> Tensor:
    shape = _one_per_row(logits, axis).shape if reduction == "none" else ()
    return logits.new_empty(shape, dtype=torch.promote_types(logits.dtype, torch.float32))


softmax = Operator(_softmax.softmax, _FORWARD, _like("x"))
softmax_backward = Operator(_softmax.softmax_backward, _BACKWARD, _like("y"))
log_softmax = Operator(_softmax.log_softmax, _FORWARD, _like("x"))
log_softmax_backward = Operator(_softmax.log_softmax_backward, _BACKWARD, _like("y"))
logsumexp = Operator(_softmax.logsumexp, _REDUCING, _one_per_row)
logsumexp_backward = Operator(_softmax.logsumexp_backward, f"Tensor dy, {_REDUCING}", _like("x"))
segment_softmax = Operator(_softmax.segment_softmax, f"Tensor x, {_SEGMENTS}", _like("x"))
segment_softmax_backward = Operator(
    _softmax.segment_softmax_backward, f"Tensor dy, Tensor y, {_SEGMENTS}", _like("y")
)
cross_entropy = Operator(_cross_entropy.cross_entropy, _LOSS, _blank_loss)
cross_entropy_backward = Operator(
    _cross_entropy.cross_entropy_backward, f"Tensor dloss, {_LOSS}", _like("logits")
)
activate = Operator(_activations.activate, _ACTIVATION, _laid_out_like_x)
activate_backward = Operator(
    _activations.activate_backward, f"Tensor dy, {_ACTIVATION}", _laid_out_like_x
)


def _of_x(backward: Operator, needs: list[str], dy: Tensor, **arguments: Any) -> dict[str, Tensor]:
    if "bias" not in needs:
        return {"x": backward(dy=dy, **arguments)}
    # The bias's gradient is a sum, and lacks the temperature. float16 has no range for either.
    dx = backward(dy=dy.float() if dy.dtype == torch.float16 else dy, **arguments)
    return {"x": dx, "bias": dx.sum_to_size(arguments["bias"].shape) * arguments["temperature"]}


def _of_loss(needs: list[str], dloss: Tensor, **arguments: Any) -> dict[str, Tensor]:
    formulas: dict[str, Any] = {"logits": cross_entropy_backward, "target": _target_gradient}
    return {name: formulas[name](dloss=dloss, **arguments) for name in needs}


def _target_gradient(
    dloss: Tensor,
    logits: Tensor,
    target: Tensor,
    weight: Tensor | None,
    axis: int,
    label_smoothing: float,
    reduction: str,
    device: str | None,
    **_: Any,
) -> Tensor:
    plain = {"bias": None, "mask": None, "lengths": None, "causal": "False", "groups": 1}
    log_p = log_softmax(x=logits, axis=[axis], temperature=1.0, device=device, **plain)
    log_p = log_p.movedim(axis, -1).to(dloss.dtype)
    rows = log_p.shape[:-1].numel() if reduction == "mean" else 1
    factor = (dloss * (label_smoothing - 1) / rows).unsqueeze(-1)
    factor = factor if weight is None else factor * weight.to(log_p)
    # A probability of 0 on a logit of -inf adds nothing to the loss, and so gets no gradient.
    idle = (factor == 0) | ((target.movedim(axis, -1) == 0) & log_p.isneginf())
    return torch.where(idle, 0, log_p * factor).movedim(-1, axis)


softmax.differentiate(partial(_of_x, softmax_backward), from_result=True)
log_softmax.differentiate(partial(_of_x, log_softmax_backward), from_result=True)
logsumexp.differentiate(partial(_of_x, logsumexp_backward))
segment_softmax.differentiate(partial(_of_x, segment_softmax_backward), from_result=True)
cross_entropy.differentiate(_of_loss)
activate.differentiate(partial(_of_x, activate_backward))
