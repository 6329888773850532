"""The losses' gradients for everything but the logits, in PyTorch's own operations."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from ._primitive import PRIMITIVES
from ._rows import Rows, label_weights, real_type, times
from ._schema import Arguments


class CrossEntropy:
    """A row adds `factor * (z_loss * logsumexp**2 - sum(weight * smoothed * log_softmax))`."""

    def __init__(self, given: Arguments) -> None:
        self._given, logits, target = given, given["logits"], given["target"]
        self.rows = rows = Rows(logits, given)
        self._real = real_type(logits, given["dloss"])
        self._classes, self._labelled = logits.shape[rows.axes[0]], target.ndim < logits.ndim
        self.smoothing, self.z_loss = map(self._number, ["label_smoothing", "z_loss"])
        self.weight = 1 if given["weight"] is None else rows.along(given["weight"]).to(self._real)

        self.counted = torch.ones((), dtype=torch.bool, device=logits.device)
        if self._labelled:
            labels = rows.aligned(target).long()
            self.counted = labels != given["ignore_index"]
            columns = rows.along(torch.arange(self._classes, device=logits.device))
            target = (labels == columns) & self.counted
            logits = logits.where(self.counted, 0)  # An ignored row may hold anything.
        self._logits, self._target = logits, target.to(self._real)

    def _number(self, name: str) -> Any:
        given = self._given[name]
        return (
            given.reshape(()).to(self._given["logits"].device, self._real)
            if isinstance(given, Tensor)
            else given
        )

    @cached_property
    def smoothed(self) -> Tensor:
        return self._target * (1 - self.smoothing) + self.smoothing / self._classes

    @cached_property
    def _divisor(self) -> Tensor:
        if self._given["reduction"] == "mean" and self._labelled:
            return label_weights(self._given).sum(dtype=self._real)
        rows = self._target.numel() // self._classes if self._given["reduction"] == "mean" else 1
        return self._target.new_full((), rows)

    @cached_property
    def factor(self) -> Tensor:
        dloss = self.rows.aligned(self._given["dloss"]).to(self._real)
        return (dloss / self._divisor.where(self.counted, 1)).where(self.counted, 0)

    def of_logits(self, function: str, **options: Any) -> Tensor:
        options |= {name: self._given[name] for name in ("axis", "temperature", "device")}
        return PRIMITIVES[function]({"x": self._logits, "dtype": self._real, **options})

    def gradient(self, operand: str) -> Tensor:
        return {
            "target": self._target_gradient,
            "weight": self._weight_gradient,
            "label_smoothing": self._label_smoothing_gradient,
            "z_loss": self._z_loss_gradient,
        }[operand]()

    def _target_gradient(self) -> Tensor:
        log_p = self.of_logits("log_softmax")
        # A probability of 0 on a logit of -inf adds nothing to the loss, and so gets no gradient.
        log_p = log_p.where((self._target != 0) | ~log_p.isneginf(), 0)
        return times(self.factor * self.weight * (self.smoothing - 1), log_p)

    def _weight_gradient(self) -> Tensor:
        given = self._given
        terms = -times(self.factor * self.smoothed, self.of_logits("log_softmax"))
        if self._labelled and given["reduction"] == "mean":  # The divisor is a sum of weights.
            forward = PRIMITIVES["cross_entropy"]
            mean = forward(forward.taken_from(given) | {"dtype": self._real})
            terms = terms - times(self.factor * self._target, mean)
        per_class = terms.movedim(self.rows.axes[0], -1).sum_to_size(self._classes)
        return per_class.to(given["weight"].device)

    def _label_smoothing_gradient(self) -> Tensor:
        moved = self.factor * self.weight * (self._target - 1 / self._classes)
        return self._total("label_smoothing", times(moved, self.of_logits("log_softmax")))

    def _z_loss_gradient(self) -> Tensor:
        squares = self.of_logits("logsumexp", keepdims=True).square()
        return self._total("z_loss", times(self.factor, squares))

    def _total(self, name: str, terms: Tensor) -> Tensor:
        return terms.sum().reshape(self._given[name].shape).to(self._given[name].device)


class SigmoidCrossEntropy:
    def __init__(self, given: Arguments) -> None:
        self._given, logits, dloss = given, given["logits"], given["dloss"]
        self._x = x = logits.to(real_type(logits, dloss))
        self._factor = dloss.to(x) / (x.numel() if given["reduction"] == "mean" else 1)
        self._weighted = self._factor * (1 if given["weight"] is None else given["weight"].to(x))

    def gradient(self, operand: str) -> Tensor:
        return {
            "target": self._target_gradient,
            "weight": self._weight_gradient,
            "pos_weight": self._pos_weight_gradient,
        }[operand]()

    def _target_gradient(self) -> Tensor:
        x, target, pos_weight = self._x, self._given["target"], self._given["pos_weight"]
        slope = -x if pos_weight is None else logsigmoid(-x) - pos_weight.to(x) * logsigmoid(x)
        # An infinite logit that is right adds nothing to the loss, and so gives no gradient.
        return times(self._weighted, slope.where(~x.isinf() | (target != (x > 0)), 0))

    def _weight_gradient(self) -> Tensor:
        forward, changes = (
            PRIMITIVES["sigmoid_cross_entropy"],
            {"weight": None, "reduction": "none"},
        )
        losses = forward(forward.taken_from(self._given) | changes | {"dtype": self._x.dtype})
        return self._summed("weight", times(self._factor, losses))

    def _pos_weight_gradient(self) -> Tensor:
        terms = times(self._weighted * self._given["target"], -logsigmoid(self._x))
        return self._summed("pos_weight", terms)

    def _summed(self, name: str, terms: Tensor) -> Tensor:
        return terms.sum_to_size(self._given[name].shape).to(self._given[name].device)


LOSSES: dict[str, type[CrossEntropy | SigmoidCrossEntropy]] = {
    "cross_entropy": CrossEntropy,
    "sigmoid_cross_entropy": SigmoidCrossEntropy,
}
