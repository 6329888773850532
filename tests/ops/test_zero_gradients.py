"""No gradient passes where a probability or the upstream gradient is 0, whatever lies beside it."""

from functools import partial

import numpy as np
import pytest
from checks import labels_for
from engines import poisoned
from numpy import inf, nan
from reference import BACKWARD, assert_right, inputs_for, with_special_rows
from thinning import cpu_kernels_only

import clsoftmax as cs

SHAPE, SPECIAL = (37, 203), slice(8)


@pytest.mark.parametrize("name", BACKWARD)
def test_rows_without_an_upstream_gradient(engine, name):
    dy, saved = inputs_for(name, with_special_rows(SHAPE, 1, np.float32))
    dy[SPECIAL] = 0
    dx = engine.call(name, [dy, saved])
    assert (dx[SPECIAL] == 0).all()
    assert_right(name, dx[8:], [dy[8:], saved[8:]])


@cpu_kernels_only
def test_losses_without_an_upstream_gradient(engine):
    x, dloss = with_special_rows(SHAPE, 1, np.float32), np.ones(SHAPE[0], np.float32)
    dloss[SPECIAL] = 0
    backward = partial(cs.cross_entropy_backward, reduction="none")
    dx = engine.run(backward, [dloss, x, labels_for(SHAPE)], poisoned(SHAPE, x.dtype))
    assert (dx[SPECIAL] == 0).all()
    assert (np.abs(dx[8:]).max(1) > 0).all()
    backward = partial(cs.cross_entropy_backward, 0.0)
    assert (engine.run(backward, [x, labels_for(SHAPE)], poisoned(SHAPE, x.dtype)) == 0).all()


@pytest.mark.parametrize("junk", [inf, -inf, nan])
def test_a_probability_of_zero(engine, junk):
    y, dy = np.float32([[0.25, 0.75, 0]]), np.float32([[4, 0, junk]])
    assert engine.call("softmax_backward", [dy, y]).tolist() == [[0.75, -0.75, 0]]
    in_segments = engine.call("segment_softmax_backward", [dy, y, np.array([0, 3])])
    assert in_segments.tolist() == [[0.75, -0.75, 0]]


@cpu_kernels_only
def test_a_nan_that_matters_is_passed_on(engine):
    y, dy = np.float32([[0.25, 0.75], [nan, nan]]), np.float32([[nan, 0], [1, 0]])
    assert np.isnan(engine.call("softmax_backward", [dy, y])).all()
    assert np.isnan(engine.call("log_softmax_backward", [dy, np.log(y)])).all()
