"""Calls of clsoftmax.torch, each beside the same in PyTorch, in float64."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from engines import CUDA
from reference import logits
from torch.nn import functional

import clsoftmax as cs
import clsoftmax.torch as ours

GPUS = [f"cuda:{i}" for i in range(len(CUDA))] if torch.cuda.is_available() else []
SHAPE = (2, 4, 6)

assert_close = partial(torch.testing.assert_close, rtol=1e-10, atol=1e-14)

TOP_K = {
    "logits": lambda x, indices: x.gather(1, indices),
    "log_softmax": lambda x, indices: x.log_softmax(1).gather(1, indices),
    "softmax": lambda x, indices: x.softmax(1).gather(1, indices),
    "renormalized": lambda x, indices: x.gather(1, indices).softmax(1),
}


def leaf(shape, where, dtype=torch.float64, seed=0):
    values = logits(shape, np.float64, scale=1, seed=seed)
    return torch.tensor(values, dtype=dtype, device=where, requires_grad=True)


def positive(shape, where, seed=0):
    return (leaf(shape, where, seed=seed).detach() / 3).exp().requires_grad_()


LEAKY = cs.activation("leaky", slope=0.2)
SNAKE = cs.activation(lambda x, a=0.4: x + np.sin(a * x) ** 2 / a)


class Case(NamedTuple):
    ours: Callable
    theirs: Callable  # The same, in PyTorch's own operations.
    inputs: tuple  # The tensors that have gradients.


def cross_entropy(x, target, weight, smoothing, z_loss, reduction):
    """PyTorch's own takes all but the first two as constants."""
    counted, divisor = 1, x[:, 0].numel()
    smoothing, z_loss = smoothing.to(x.device), z_loss.to(x.device)
    if not target.is_floating_point():
        counted = target != -100
        target = (target[:, None] == torch.arange(4, device=x.device)[:, None]).double()
        divisor = (target * weight[:, None]).sum()
    smoothed = (target * (1 - smoothing) + smoothing / 4) * weight[:, None]
    losses = counted * (z_loss * x.logsumexp(1) ** 2 - (smoothed * x.log_softmax(1)).sum(1))
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / divisor}[reduction]


def capped(x, cap):
    cap = torch.as_tensor(cap, dtype=x.dtype).to(x.device)
    return cap * (x / cap).tanh()


def sigmoid_cross_entropy(x, target, weight, pos_weight):
    return -weight * (pos_weight * target * x.sigmoid().log() + (1 - target) * (-x).sigmoid().log())


def learning_cases(where, device):
    """Every float operand has a gradient."""
    x, labels = leaf(SHAPE, where), torch.tensor([[0, 3, -100, 2, 1, 1]] * 2, device=where)
    target = positive(SHAPE, where, seed=1)
    one, weight = positive((), where, seed=2), positive(4, where, seed=3)
    smoothing, z_loss = (
        torch.tensor(value, dtype=x.dtype, requires_grad=True) for value in (0.1, 0.01)
    )

    def loss(reduction, *fixed):
        def call(x, temperature, weight, smoothing, z_loss, *target):
            options = {"weight": weight, "label_smoothing": smoothing, "z_loss": z_loss}
            options.update({"temperature": temperature, "reduction": reduction, "device": device})
            return ours.cross_entropy(x, *fixed, *target, 1, **options)

        def reference(x, temperature, weight, smoothing, z_loss, *target):
            rest = weight, smoothing, z_loss, reduction
            return cross_entropy(x / temperature, *fixed, *target, *rest)

        return call, reference, (x, one, weight, smoothing, z_loss, *[target] * (not fixed))

    def tempered(name, **options):
        function = partial(getattr(ours, name), **options, device=device)
        return lambda x, t, *bias: function(x, temperature=t, **{"bias": bias[0]} if bias else {})

    def router(values):
        allowed = torch.arange(4, device=where)[:, None] != 2

        def call(x, t):
            options = {"values": values, "temperature": t, "mask": allowed, "device": device}
            found = ours.top_k(x, 2, dim=1, **options)
            return found.values * (1 + found.indices)

        def reference(x, t):
            scaled = (x / t).where(allowed, -torch.inf)
            indices = scaled.topk(2, 1).indices
            return TOP_K[values](scaled, indices) * (1 + indices)

        return call, reference, (x, one)

    behind = torch.arange(2, 6, device=where)[:, None] - torch.arange(6, device=where)
    in_window, allowed = (behind >= 0) & (behind < 3), torch.arange(4, device=where)[:, None] != 2
    cap, sinks = torch.tensor(1.5, dtype=x.dtype, requires_grad=True), leaf((2, 1), where, seed=6)

    def attention(name, *learned):
        """With only `x` and the sinks learned, a kernel gives the cap's slope."""

        def finite(y):
            return y.where(in_window, 0) if name == "log_softmax" else y

        def call(x, sinks, t=0.7, bias=None, cap=1.5):
            options = {"temperature": t, "bias": bias, "softcap": cap, "sink": sinks}
            return finite(getattr(ours, name)(x, **options, causal=True, window=3, device=device))

        def reference(x, sinks, t=0.7, bias=0, cap=1.5):
            scores = (capped(x / t, cap) + bias).where(in_window, -torch.inf)
            y = getattr(torch, name)(torch.cat([scores, sinks[..., None].expand(2, 4, 1)], -1), -1)
            return y if name == "logsumexp" else finite(y[..., :-1])

        return call, reference, (x, sinks, *learned)

    def groups_with_a_sink(x, sink):
        parts = torch.cat([x.unflatten(-1, (2, 3)), sink.expand(2, 4, 2, 1)], -1)
        return parts.softmax(-1)[..., :-1].flatten(-2)

    def logprobs(tokens, return_entropy, *learned):
        def call(x, t=0.7, cap=1.5):
            options = {"temperature": t, "logit_softcap": cap, "mask": allowed, "device": device}
            found = ours.token_logprobs(x, tokens, 1, **options, return_entropy=return_entropy)
            return found[0] + found[1][:, None] if return_entropy else found

        def reference(x, t=0.7, cap=1.5):
            log_p = (capped(x, cap) / t).where(allowed, -torch.inf).log_softmax(1).where(allowed, 0)
            listed = tokens.reshape(2, -1, 6)
            found = log_p.gather(1, listed.clamp(0)).where(listed >= 0, 0).reshape(tokens.shape)
            return found - (log_p.exp() * log_p).sum(1, True) if return_entropy else found

        return call, reference, (x, *learned)

    def head(reduction, fixed, *learned):
        def call(x, classes, bias, t=0.7, weight=None, target=fixed):
            options = {"temperature": t, "weight": weight, "reduction": reduction, "device": device}
            layer = {"linear_bias": bias, "logit_softcap": 1.5, "chunk": 5}
            return ours.linear_cross_entropy(x.mT, classes, target, **layer, **options)

        def reference(x, classes, bias, t=0.7, weight=None, target=fixed):
            scores = capped(functional.linear(x.mT, classes, bias), 1.5).mT / t
            weight, zero = x.new_ones(4) if weight is None else weight, x.new_zeros(())
            target = target.mT if target.is_floating_point() else target
            return cross_entropy(scores, target, weight, zero, zero, reduction)

        return call, reference, (x, leaf((4, 4), where, seed=7), leaf(4, where, seed=8), *learned)

    tokens = labels.where(labels != 2, 3)
    lists = torch.stack([tokens, tokens.flip(1), tokens], 1)

    def signed(x, b, t, bias, sinks):
        options = {"b": b, "temperature": t, "bias": bias, "sink": sinks, "mask": in_window}
        result, sign = ours.logsumexp(x, **options, softcap=1.5, return_sign=True, device=device)
        return result * sign

    def signed_reference(x, b, t, bias, sinks):
        total = (b * (capped(x / t, 1.5) + bias).exp() * in_window).sum(-1) + sinks.exp()
        return total.abs().log() * total.sign()

    def normalized(x):
        y, sums = ours.normalize(x, 1, device=device)
        return y + sums[:, None]

    return {
        "learned temperature": (
            tempered("softmax"),
            lambda x, t, bias: (x / t + bias).softmax(-1),
            (x, one, leaf(6, where, seed=4)),
        ),
        "learned temperatures, groups": (
            tempered("log_softmax", dim=1, groups=2),
            lambda x, t: (x / t).unflatten(1, (2, 2)).log_softmax(2).flatten(1, 2),
            (x, positive(6, where)),
        ),
        "learned temperatures, two axes": (
            tempered("logsumexp", dim=(0, 2), keepdim=True),
            lambda x, t, bias: (x / t + bias).logsumexp((0, 2), True),
            (x, positive((1, 4, 1), where), leaf((4, 6), where, seed=4)),
        ),
        **{f"learned router, {values}": router(values) for values in TOP_K},
        "learned sink": attention("softmax"),
        "learned cap, softmax": attention("softmax", one, leaf(6, where, seed=4), cap),
        "learned cap, log_softmax": attention("log_softmax", one),
        "learned cap, logsumexp": attention("logsumexp", one, leaf(6, where, seed=4)),
        "learned sink, groups": (
            lambda x, sink: ours.softmax(x, groups=2, sink=sink, device=device),
            groups_with_a_sink,
            (x, leaf((), where, seed=6)),
        ),
        "learned cap, loss": (
            lambda x, t, cap: ours.cross_entropy(
                x, labels, 1, temperature=t, logit_softcap=cap, device=device
            ),
            lambda x, t, cap: functional.cross_entropy(capped(x, cap) / t, labels),
            (x, one, cap),
        ),
        "a token's logprob": logprobs(tokens, False),
        "logprobs and entropy": logprobs(lists, True, one, cap),
        "divergence": (
            lambda p, q, t: ours.kl_divergence(p, q, dim=1, temperature=t, device=device),
            lambda p, q, t: functional.kl_div(
                (q / t).log_softmax(1), (p / t).softmax(1), reduction="none"
            ).sum(1),
            (x, leaf(SHAPE, where, seed=5), positive(6, where)),
        ),
        "head, each row": head("none", labels),
        "head's weights": head("mean", labels, one, weight),
        "head's probabilities": head(
            "sum", None, positive(6, where), weight, positive((2, 6, 4), where)
        ),
        "learned loss, labels": loss("mean", labels),
        "learned loss, each row": loss("none", labels),
        "learned loss, probabilities": loss("sum"),
        "entropy's temperature": (
            tempered("entropy"),
            lambda x, t: torch.special.entr((x / t[..., None]).softmax(-1)).sum(-1),
            (x, positive((2, 1), where)),
        ),
        "segments' temperature": (
            tempered("segment_softmax", offsets=torch.tensor([0, 2, 6], device=where)),
            lambda x, t: torch.cat([part.softmax(-1) for part in (x / t).split([2, 4], -1)], -1),
            (x, one),
        ),
        "segments' log_softmax": (
            tempered("segment_log_softmax", offsets=[0, 2, 2, 6]),
            lambda x, t: torch.cat(
                [part.log_softmax(-1) for part in (x / t).split([2, 4], -1)], -1
            ),
            (x, one),
        ),
        "segments' logsumexp": (
            tempered("segment_logsumexp", offsets=[0, 1, 4], dim=1),
            lambda x, t: torch.stack([part.logsumexp(1) for part in (x / t).split([1, 3], 1)], 1),
            (x, one),
        ),
        "learned coefficients": (
            lambda x, b: ours.logsumexp(x, b=b, device=device),
            lambda x, b: (b * x.exp()).sum(-1).log(),
            (
                x,
                torch.tensor([1, 0, 2, 3, 0.5, 1], dtype=x.dtype, device=where, requires_grad=True),
            ),
        ),
        "learned coefficients of any sign": (
            signed,
            signed_reference,
            (x, leaf((4, 6), where, seed=9), one, leaf(6, where, seed=4), sinks),
        ),
        "sigmoid's weights": (
            lambda x, t, w, p: ours.sigmoid_cross_entropy(
                x, t, weight=w, pos_weight=p, device=device
            ),
            lambda *inputs: sigmoid_cross_entropy(*inputs).mean(),
            (x, target, positive((4, 1), where), positive(6, where, seed=5)),
        ),
        "normalize": (
            normalized,
            lambda x: x / x.sum(1, keepdim=True) + x.sum(1, keepdim=True),
            (target,),
        ),
    }


def cases(where, device):
    both = plain_cases(where, device) | learning_cases(where, device)
    return {name: Case(*case) for name, case in both.items()}


def plain_cases(where, device):
    """Our function, the same in PyTorch, and the tensors that have gradients."""
    x, bias = leaf(SHAPE, where), leaf((4, 1), where, seed=1) * leaf(6, where, seed=2)
    bias, target = bias.detach().requires_grad_(), x.detach().exp().requires_grad_()
    mask = torch.tensor([True, False, True, True, True, True], device=where)
    lengths, columns = torch.tensor([[6], [4]], device=where), torch.arange(6, device=where)
    keep = mask & (columns < lengths[..., None]) & torch.ones(4, 6, device=where).tril(2).bool()
    labels = torch.tensor([[0, 3, -100, 2, 1, 1]] * 2, device=where)
    weight = torch.tensor([1.0, 2, 3, 4], dtype=x.dtype, device=where)
    each_row = torch.linspace(0.5, 2, 12, dtype=x.dtype, device=where).reshape(2, 6)
    masks = {
        "temperature": 0.7,
        "mask": mask,
        "causal": "end",
        "lengths": lengths,
        "device": device,
    }
    loss = {"weight": weight, "label_smoothing": 0.1}

    binary = {"weight": each_row[:, None], "pos_weight": torch.arange(1.0, 7).to(x)}

    def masked(name):
        def finite(y):
            return y.where(keep, 0) if name == "log_softmax" else y

        return (
            lambda x, bias: finite(getattr(ours, name)(x, bias=bias, **masks)),
            lambda x, bias: finite(getattr(torch, name)((x / 0.7 + bias).where(keep, -np.inf), -1)),
            (x, bias),
        )

    return {
        **{name: masked(name) for name in ("softmax", "log_softmax", "logsumexp")},
        "entropy": (
            lambda x, bias: ours.entropy(x, 1, bias=bias, temperature=each_row, device=device),
            lambda x, bias: torch.special.entr((x / each_row[:, None] + bias).softmax(1)).sum(1),
            (x, bias),
        ),
        "tempered loss": (
            partial(ours.cross_entropy, axis=1, temperature=each_row, device=device),
            lambda x, target: functional.cross_entropy(x / each_row[:, None], target),
            (x, target),
        ),
        "groups": (
            partial(ours.softmax, axis=1, groups=2, device=device),
            lambda x: x.unflatten(1, (2, 2)).softmax(2).flatten(1, 2),
            (x,),
        ),
        "two axes": (
            partial(ours.logsumexp, axis=(0, 2), keepdims=True, device=device),
            partial(torch.logsumexp, dim=(0, 2), keepdim=True),
            (x,),
        ),
        "segments": (
            partial(ours.segment_softmax, offsets=[0, 2, 2, 6], device=device),
            lambda x: torch.cat([part.softmax(-1) for part in x.split([2, 4], -1)], -1),
            (x,),
        ),
        "labels": (
            partial(ours.cross_entropy, target=labels, axis=1, **loss, device=device),
            partial(functional.cross_entropy, target=labels, **loss),
            (x,),
        ),
        "probabilities": (
            partial(ours.cross_entropy, axis=1, **loss, device=device),
            partial(functional.cross_entropy, **loss),
            (x, target),
        ),
        "row losses": (
            partial(ours.cross_entropy, axis=1, **loss, reduction="none", device=device),
            partial(functional.cross_entropy, **loss, reduction="none"),
            (x, target),
        ),
        "biased activation": (
            lambda x, bias: ours.activate(x, LEAKY, bias=bias, device=device),
            lambda x, bias: functional.leaky_relu(x + bias, 0.2),
            (x, bias),
        ),
        "parameters made in the step": (
            lambda x: ours.activate(x, cs.activation("hardtanh", low=-0.5), device=device),
            partial(functional.hardtanh, min_val=-0.5),
            (x,),
        ),
        "traced and gated": (
            lambda x: ours.activate_gated(*x.chunk(2, -1), SNAKE, device=device),
            lambda x: (x[..., :3] + (0.4 * x[..., :3]).sin() ** 2 / 0.4) * x[..., 3:],
            (x,),
        ),
        **{
            f"sigmoid loss, {reduction}": (
                partial(ours.sigmoid_cross_entropy, **binary, reduction=reduction, device=device),
                partial(functional.binary_cross_entropy_with_logits, **binary, reduction=reduction),
                (x, target),
            )
            for reduction in ("mean", "none")
        },
        "activation": (
            lambda x: ours.activate(x.transpose(0, 2), "gelu", device=device),
            lambda x: functional.gelu(x.transpose(0, 2)),
            (x,),
        ),
    }


# These have second derivatives and forward mode.
SMOOTH = [
    *["softmax", "log_softmax", "logsumexp", "groups", "two axes"],
    *["tempered loss", "labels", "probabilities", "row losses"],
    *[name for name in cases("cpu", None) if name.startswith("learned")],
]
