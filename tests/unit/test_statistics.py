"""Merging the statistics of a row's chunks on the host."""

from dataclasses import replace

import numpy as np
import pytest

from clsoftmax._host.numpy.rows import Rows
from clsoftmax._ops.softmax import SOFTMAX


def test_a_sum_that_the_merge_does_not_know_is_an_error():
    statistic = SOFTMAX.statistic._replace(sums=("weights", "moment"))
    chunks = np.ones((1, 2), statistic.record(np.float32))
    with pytest.raises(KeyError, match="moment"):
        Rows(replace(SOFTMAX, statistic=statistic)).merged(chunks, (1,))
