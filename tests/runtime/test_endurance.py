"""Very large arrays, and very many calls."""

import os
import sys

import numpy as np
import pytest
from checks import offsets_of
from engines import COMPILING, CUDA, Engine
from processes import python
from reference import assert_right, assert_within, exact, exact_in_segments, logits

import clsoftmax as cs

GPUS = [device for device in COMPILING if device.kind == "gpu"]
each_gpu = pytest.mark.parametrize("gpu", GPUS, ids=lambda d: f"{d.backend}{d.index}")

PERIOD = 1021  # A prime, so that an index that wraps round lands on another value.
PERIODS = 2**32 // PERIOD // 4096 * 4096 + 4096
HUGE_SHAPES = {
    "slabs": (PERIODS * PERIOD // 4, 4),
    "registers": (PERIODS, PERIOD),
    "exchange": (PERIODS // 128, 128 * PERIOD),
    "sweeps": (1, PERIODS * PERIOD),
}


@each_gpu
def test_more_than_2_to_the_32_values(gpu, ran):
    if gpu.limits.max_buffer < 2**34:
        pytest.skip("it takes a GPU with large buffers")
    engine, pattern = Engine(gpu), logits(PERIOD, np.float16)
    data = np.tile(pattern, PERIODS)
    assert data.size > 2**32
    x = cs.to_device(data, gpu)

    def results_of(function, shape, period):
        """All the periods of the result are the same, if their least and greatest bits are."""
        y = (
            cs.to_numpy(function(engine.laid_out(x, data.reshape(shape))))
            .view(np.uint16)
            .reshape(-1, period)
        )
        return [y.min(axis=0).view(np.float16), y.max(axis=0).view(np.float16)]

    for strategy, shape in HUGE_SHAPES.items():
        if shape[1] < PERIOD:
            expected, allowed = exact("log_softmax", [np.tile(pattern, 4).reshape(-1, 4)])
        else:
            expected, allowed = exact("log_softmax", [pattern])
            expected -= np.log(shape[1] // PERIOD)
        for y in results_of(cs.log_softmax, shape, expected.size):
            assert_within(y, expected, allowed)
        assert ran()[0].strategy.startswith(strategy)
    for y in results_of(lambda x: cs.activate(x, "relu"), data.shape, PERIOD):
        assert np.array_equal(y, np.maximum(pattern, 0))


def test_each_strategy_repeats_its_bits(walk, ran):
    if walk.engine.device.kind != "gpu":
        pytest.skip("a CPU runs a group's work-items in one order")
    data = logits(walk.shape)
    x = cs.to_device(data, walk.engine.device)
    results = [cs.to_numpy(y) for y in [cs.softmax(x, 1) for _ in range(200)]]
    assert ran()[0].strategy == walk.strategy
    assert len({y.tobytes() for y in results}) == 1
    assert_right("softmax", results[0], [data], 1)


@each_gpu
@pytest.mark.parametrize(
    ("shape", "strategy"),
    [
        ((100_001, 11), "slabs"),
        ((1000, 2049), "registers"),
        ((40, 128_256), "exchange"),
        ((1, 9_000_001), "sweeps/gather"),
    ],
)
def test_the_bits_repeat_with_the_whole_gpu_at_work(gpu, shape, strategy, ran):
    x = cs.to_device(data := logits(shape), gpu)
    first = cs.to_numpy(cs.softmax(x))
    assert_right("softmax", first, [data])
    assert ran()[0].strategy == strategy or gpu.limits.compute_units < 64
    assert all(np.array_equal(cs.to_numpy(cs.softmax(x)), first) for _ in range(200))


@each_gpu
def test_segments_repeat_their_bits(gpu):
    offsets = offsets_of([*[3] * 30_000, 300_001, *[50] * 3000])
    x = cs.to_device(data := logits(offsets[-1]), gpu)
    results = [cs.to_numpy(cs.segment_softmax(x, offsets)) for _ in range(200)]
    assert len({y.tobytes() for y in results}) == 1
    assert_within(results[0], *exact_in_segments("softmax", [data], offsets))


@pytest.mark.skipif(sys.platform != "linux" or not CUDA, reason="it asks /proc and CUDA")
@pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="it needs the GPU alone: -n0")
@each_gpu
def test_100_000_calls_leave_memory_flat(gpu):
    done = python(f"import sys; sys.path = {sys.path}; import leaks; leaks.report({gpu.index})")
    host, on_device = map(int, done.stdout.split())
    assert host < 2**22
    assert on_device <= 0
