"""Which functions can be replayed, and that a replay follows its own arrays."""

from functools import partial

import numpy as np
import pytest
from checks import labels_for
from engines import COMPILING
from loss_reference import assert_loss_right
from reference import logits

import clsoftmax as cs
from clsoftmax._runtime.replay import traced

SHAPE = (37, 203)

pytestmark = pytest.mark.parametrize("device", COMPILING, ids=lambda d: f"{d.backend}{d.index}")


def placed(device, *arrays):
    arrays = [cs.to_device(each, device) for each in arrays]
    cs.to_numpy(arrays[0])  # The first array of a kind has no quick signature.
    return arrays


def test_a_mean_loss_follows_new_logits_labels_and_temperatures(device):
    arrays = placed(device, logits(SHAPE), labels_for(SHAPE))
    _, replay = traced(partial(cs.cross_entropy, *arrays, temperature=0.5), arrays, 0.5)
    x, labels = logits(SHAPE, seed=3), labels_for(SHAPE)[::-1].copy()
    labels[:9] = -100
    with cs.record() as launches:
        loss = replay(placed(device, x, labels), 2.0)
    assert [each.operation for each in launches] == ["labels_weight", "cross_entropy", "total_loss"]
    assert_loss_right(cs.to_numpy(loss), None, x, labels, temperature=2.0)


def test_work_that_a_replay_would_miss_gives_none(device):
    x, other = placed(device, logits(SHAPE), logits(SHAPE, seed=1))
    for function, arrays in [
        (lambda: cs.softmax(other), [x]),
        (lambda: cs.softmax(x), [x, other]),
        (lambda: cs.softmax(x), [x, x]),
        (lambda: (cs.softmax(x), other), [x]),
        (lambda: (cs.softmax(x), np.ones(3)), [x]),
        (lambda: cs.cross_entropy(x, labels_for(SHAPE)), [x]),
    ]:
        assert traced(function, arrays, None)[1] is None
