"""Each CPU strategy, with ordinary stores and with streaming ones."""

import numpy as np
import pytest
from engines import OPENCL, POISON, Engine
from reference import BFLOAT16, inputs_for, logits, with_special_rows
from walks import CPU_WALKS, KEPT_BYTES

from clsoftmax._kernels.plan import thresholds as limits

each_walk = pytest.mark.parametrize("walk", CPU_WALKS.values(), ids=CPU_WALKS)


@pytest.fixture(params=[d for d in OPENCL if d.kind == "cpu"], ids=lambda d: f"opencl{d.index}")
def cpu(request):
    local_memory = min(request.param.limits.local_memory, 2 * KEPT_BYTES)
    with Engine(request.param).disguised(compute_units=2, local_memory=local_memory) as engine:
        yield engine


@pytest.fixture(params=[False, True], ids=["cached", "streaming"])
def streaming(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(limits, "MIN_STREAMED_BYTES", 0)
    return request.param


@each_walk
@pytest.mark.parametrize("name", ["softmax", "log_softmax_backward", "logsumexp_backward"])
def test_each_walk_apart_and_in_place(cpu, streaming, walk, name, ran):
    shape, *strategies = walk
    for x in logits(shape), with_special_rows(shape, 1, np.float32):
        cpu.check(name, inputs_for(name, x, 1), 1)
        assert ran()[0].strategy == strategies[streaming]
        cpu.check_in_place(name, inputs_for(name, x, 1), 1)


@each_walk
def test_each_walk_in_float64(cpu, streaming, walk):
    cpu.check("softmax", [with_special_rows(walk[0], 1, np.float64)], 1, temperature=0.7)


@each_walk
@pytest.mark.parametrize("name", ["log_softmax", "logsumexp"])
def test_each_walk_in_bfloat16(cpu, walk, name):
    cpu.check(name, [with_special_rows(walk[0], 1, BFLOAT16)], 1)


@each_walk
def test_outputs_that_start_anywhere_in_a_cache_line(cpu, streaming, walk):
    x = logits(walk[0])
    for start in 0, 1, 7, 15:
        out = np.full(x.size + 16, POISON, np.float32)[start : start + x.size].reshape(x.shape)
        cpu.check("softmax", [x], 1, out=out)


def test_every_short_length(cpu, streaming):
    for length in [*range(2, 66), 255, 256, 257, 511, 512, 513]:
        for rows in 1, 531:
            cpu.check("softmax", [logits((rows, length))])


@pytest.mark.parametrize("name", ["softmax", "logsumexp_backward"])
def test_thresholds(cpu, streaming, name):
    run = 16 * limits.VECTOR_BYTES
    for size in limits.VECTOR_BYTES, run, limits.BLOCK_BYTES, 2 * limits.BLOCK_BYTES, KEPT_BYTES:
        for excess in -1, 0, 1:
            cpu.check(name, inputs_for(name, logits((3, size // 4 + excess))))
            across = logits((max(size // limits.VECTOR_BYTES + excess, 1), 33))
            cpu.check(name, inputs_for(name, across, 0), axis=0)


@pytest.mark.parametrize("name", ["softmax", "logsumexp", "log_softmax_backward"])
@pytest.mark.parametrize("shape", [(8, 140001), (1, 9001, 9)], ids=["along", "across"])
def test_few_long_rows_are_split_over_the_cores(cpu, name, shape, ran):
    with cpu.disguised(compute_units=16):
        for x in logits(shape), with_special_rows(shape, 1, np.float32):
            cpu.check(name, inputs_for(name, x, 1), 1)
            assert [step.strategy for step in ran()] == ["sweeps/gather", "sweeps/finish"]
            if name != "logsumexp":
                cpu.check_in_place(name, inputs_for(name, x, 1), 1)
                ran()
