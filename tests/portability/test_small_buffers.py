"""An array of eight times a buffer, and twice the device's memory."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from engines import POISON
from reference import assert_within, exact, logits

import clsoftmax as cs

VALUES = 2**29
PERIOD = 1021  # A prime, so that a batch in the wrong place shows.


def _peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def _check_and_measure(shape):
    """The array repeats one pattern, whose softmax gives that of the whole."""
    pattern = logits(PERIOD)
    x, out = np.empty(shape, np.float32), np.full(shape, POISON, np.float32)
    x.reshape(-1, PERIOD)[...] = pattern
    before = _peak_bytes()
    cs.softmax(x, out=out, device="opencl:0")
    working = _peak_bytes() - before

    expected, allowed = (each * PERIOD / shape[1] for each in exact("softmax", [pattern]))
    periods = out.reshape(-1, PERIOD)
    for extreme in periods.min(axis=0), periods.max(axis=0):
        assert_within(extreme, expected, allowed)
    return working


@pytest.mark.parametrize("rows", [VALUES // PERIOD + 1, 1], ids=["many rows", "one row"])
def test_2_gib_are_right_in_little_working_memory(rows):
    shape = rows, (VALUES // PERIOD + 1) * PERIOD // rows
    with ProcessPoolExecutor(1, get_context("spawn")) as process:  # It has a peak of its own.
        assert process.submit(_check_and_measure, shape).result() < 600 * 2**20
