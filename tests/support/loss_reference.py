"""Cross-entropy from its definition, in extended precision, with the documented bounds."""

import numpy as np
from reference import WIDE, assert_within, exact, widen


def exact_loss(
    logits,
    target,
    axis=-1,
    weight=None,
    ignore_index=-100,
    label_smoothing=0.0,
    z_loss=0.0,
    reduction="mean",
    dloss=1.0,
    temperature=1.0,
):
    """The loss and the gradient, each with the error allowed in units of eps."""
    x = np.moveaxis(logits, axis, -1)
    classes = x.shape[-1]
    temperature = np.moveaxis(temperature, axis, -1) if np.ndim(temperature) else temperature
    weight = np.ones(classes, WIDE) if weight is None else widen(weight)
    if target.shape == logits.shape:
        chosen = widen(np.moveaxis(target, axis, -1))
        counted = np.ones((*x.shape[:-1], 1), bool)
        total = WIDE(counted.size)
    else:
        counted = target[..., None] != ignore_index
        chosen = widen(target[..., None] == np.arange(classes))
        total = (chosen * weight * counted).sum()
    q = weight * (chosen * (1 - WIDE(label_smoothing)) + WIDE(label_smoothing) / classes)

    with np.errstate(all="ignore"):
        log_p, log_p_allowed = exact("log_softmax", [x], -1, temperature)
        lse, lse_allowed = exact("logsumexp", [x], -1, temperature)
        spoiled = 0 * log_p.max(-1, keepdims=True)
        losses = np.where(q == 0, 0, -q * log_p).sum(-1, keepdims=True) + z_loss * lse**2 + spoiled
        allowed = np.where(q == 0, 0, q * log_p_allowed).sum(-1, keepdims=True)
        allowed += 2 * z_loss * np.abs(lse) * lse_allowed
        losses, allowed = (np.where(counted, each, 0)[..., 0] for each in (losses, allowed))
        divisor = total if reduction == "mean" else 1
        if reduction != "none":
            losses, allowed = (np.array(each.sum() / divisor) for each in (losses, allowed))

        p, p_allowed = exact("softmax", [x], -1, temperature)
        pull = q.sum(-1, keepdims=True) + 2 * z_loss * lse
        scale = widen(dloss)[..., None] / divisor / widen(temperature)
        gradient = np.where(counted, (p * pull - q) * scale, 0)
        size = q.sum(-1, keepdims=True) + 2 * z_loss * (np.abs(lse) + 1)
        slack = np.minimum(p_allowed + 16 * p, 32 * p.max(-1, keepdims=True)) * size + 32 * q
        slack = np.where(counted, slack * np.abs(scale), 0)
    return (losses, allowed), (np.moveaxis(gradient, -1, axis), np.moveaxis(slack, -1, axis))


def assert_loss_right(loss, gradient, logits, target, **options):
    for result, expected in zip(
        (loss, gradient), exact_loss(logits, target, **options), strict=True
    ):
        if result is not None:
            assert np.shape(result) == expected[0].shape
            assert_within(np.asarray(result), *expected)
