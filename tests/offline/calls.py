"""Calls of the shapes that models have, and the kernels that they would get on a card."""

from types import SimpleNamespace

import numpy as np
import pytest
from engines import OPENCL, Engine

import clsoftmax as cs
from clsoftmax._backends.opencl.description import limits_of, target_of


def _zeros(shape, dtype):
    return cs.to_device(np.zeros(shape, dtype), OPENCL[0])


def _labels(x):
    return _zeros(x.shape[:1] + x.shape[2:], np.int64)


# Each takes an array whose rows lie along axis 1.
OPERATIONS = {
    "softmax": lambda x: cs.softmax(x, 1),
    "softmax_backward": lambda x: cs.softmax_backward(x, x, 1),
    "causal": lambda x: cs.softmax(x, 1, temperature=8.0, causal=True),
    "masked": lambda x: cs.softmax(x, 1, bias=x, mask=_zeros(x.shape, bool)),
    "loss": lambda x: cs.cross_entropy_with_grad(x, _labels(x), 1),
    "logsumexp": lambda x: cs.logsumexp(x, 1),
    "entropy": lambda x: cs.entropy(x, 1),
    "divergence": lambda x: cs.kl_divergence(x, x, 1),
    "logprobs_backward": lambda x: cs.token_logprobs_backward(
        _labels(x), x, _labels(x), 1, dentropy=1.0, logit_softcap=30
    ),
    "segments": lambda x: cs.segment_softmax(x, [0, 3, x.shape[1]], 1),
    "segment_logsumexp": lambda x: cs.segment_logsumexp(x, [0, 3, x.shape[1]], 1),
    "gelu": lambda x: cs.activate(x, "gelu"),
    "swiglu_backward": lambda x: cs.activate_gated_backward(x, x, x, "silu"),
    "sigmoid_loss": lambda x: cs.sigmoid_cross_entropy_with_grad(x, x),
}
ON_TOKENS = {
    "sample": lambda x: cs.sample(x, top_k=50, top_p=0.9, logprob="filtered"),
    "filter_logits": lambda x: cs.filter_logits(
        x, top_p=0.9, logit_softcap=30, bitmask=np.ones(1, np.int32)
    ),
    "top_k": lambda x: cs.top_k(x, 8),
    "penalize": lambda x: cs.penalize(x, [1], repetition=2),
}


def kernels_of(card, operation, shape, dtype):
    """The source of each variant. Nothing is built or launched."""
    limits, engine = limits_of(card), Engine(OPENCL[0])
    x, context = _zeros(shape, dtype), engine.context

    def unbuilt(source, _):
        return SimpleNamespace(source=source, max_group_size=limits.max_group_size)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(context, "build", unbuilt)
        patch.setattr(context, "kernels", {})
        patch.setattr(context.adapter, "limits", limits)
        patch.setattr(type(context.adapter.own_queue()), "enqueue", lambda *_: None)
        with engine.disguised(**target_of(card, limits)._asdict()):
            (OPERATIONS | ON_TOKENS)[operation](x)
        return {variant: kernel.source for variant, kernel in context.kernels.items()}
