"""The sigmoid's cross-entropy in extended precision, and its error bounds."""

import numpy as np
from activation_reference import FAR, s, softplus, times
from reference import assert_within, widen


def assert_sigmoid_loss_right(
    loss, gradient, x, target, weight=1, pos_weight=1, reduction="mean", dloss=1
):
    """Either result may be None."""
    x, target, weight, pos_weight, dloss = map(widen, (x, target, weight, pos_weight, dloss))
    with np.errstate(all="ignore"):
        negative, positive = weight * (1 - target), weight * pos_weight * target
        share = 1 / widen(x.size) if reduction == "mean" else 1
        tail = np.minimum(np.abs(x), FAR)
        losses = times(negative, softplus(x)) + times(positive, softplus(-x))
        losses = np.where(np.isnan(x), x, losses)
        allowed = (16 + 2 * tail) * losses
        terms = np.array([negative * s(x), -positive * s(-x)]) * dloss * share
    if loss is not None and reduction == "none":
        assert_within(loss, losses, allowed)
    elif loss is not None:
        assert_within(loss, np.array(losses.sum() * share), allowed.sum() * share)
    if gradient is not None:
        assert_within(gradient, terms.sum(0), (32 + 2 * tail) * np.abs(terms).max(0))
