"""What calls leave behind in memory."""

import gc
import mmap
import weakref
from pathlib import Path

from checks import labels_for
from engines import CUDA, Engine
from reference import logits

import clsoftmax as cs


def assert_lets_go(function, shape, **options):
    """Arrays in a cycle would wait for the collector, which takes no note of their size."""
    function(logits(shape), **options)  # Compiling makes cycles of its own.
    gc.disable()
    try:
        x = logits(shape).copy()
        references = weakref.ref(x), weakref.ref(function(x, **options))
        del x
        assert [each() is None for each in references] == [True, True]
    finally:
        gc.enable()


def _host_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def _device_bytes():
    """CUDA sees what NVIDIA's OpenCL holds too."""
    from cuda.bindings import driver

    with Engine(CUDA[0]).context:
        _, free, total = driver.cuMemGetInfo()
    return total - free


def report(index):
    """How much memory grows over many calls. It needs the GPU to itself."""
    short, long = logits((37, 203)), cs.to_device(logits((2, 70_001)), index)
    x, labels = cs.to_device(short, index), labels_for(short.shape)

    def after(calls):
        for i in range(calls // 5):
            cs.softmax(x)
            cs.softmax(long, out=long)
            cs.log_softmax(short, device=index)
            cs.cross_entropy_with_grad(x, labels)
            cs.softmax(x, temperature=calls + i)
        cs.synchronize(index)
        gc.collect()
        on_device = _device_bytes()  # First, since asking makes a CUDA context.
        return _host_bytes(), on_device

    warm = after(15_000)
    print(*(later - earlier for earlier, later in zip(warm, after(100_000), strict=True)))
