"""Builds and allocations that fail, and interrupts. The next call always works."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from engines import COMPILING, POISON, SMALL_GPU, Engine, poisoned
from interrupts import interrupted, under_interrupts
from processes import python
from reference import assert_right, logits

import clsoftmax as cs
from clsoftmax._core.errors import OutOfMemoryError
from clsoftmax._host import pipeline
from clsoftmax._kernels import program
from clsoftmax._runtime import placement

SHAPE = (370, 203)


@pytest.fixture(params=COMPILING, ids=lambda d: f"{d.backend}{d.index}")
def engine(request):
    with Engine(request.param).disguised() as engine:
        yield engine
    x = logits(SHAPE)
    assert_right("log_softmax", cs.log_softmax(x, device=engine.device), [x])


def break_builds(patch, device):
    patch.setattr(Engine(device).context, "kernels", {})
    patch.setattr(program, "render", lambda _: "#error the compiler is unwell")


def test_a_failed_build_on_a_named_device_gives_the_compilers_words(engine):
    out = poisoned(SHAPE, np.float32)
    with pytest.MonkeyPatch.context() as patch:
        break_builds(patch, engine.device)
        with pytest.raises(cs.DeviceError, match="the compiler is unwell") as caught:
            cs.log_softmax(logits(SHAPE), out=out, device=engine.device)
    assert engine.device.name in str(caught.value)
    assert (out == POISON).all()


def test_with_no_device_named_numpy_takes_over_unless_the_input_is_at_stake(monkeypatch):
    monkeypatch.setattr(placement, "_warned", set())
    x = logits((256, 1024))  # Large enough to go to a device unasked.
    with Engine(cs.get_device()).disguised() as engine:
        break_builds(monkeypatch, engine.device)
        with pytest.warns(cs.FallbackWarning, match="failed on"):
            assert_right("log_softmax", cs.log_softmax(x), [x])
        left, right = np.hsplit(np.hstack([x, x]), 2)
        assert_right("log_softmax", cs.log_softmax(left, out=right), [x])
        with pytest.raises(cs.DeviceError, match="unwell"):
            cs.log_softmax(x, out=x)


def test_a_result_that_no_memory_holds(engine):
    _, vast = engine.place(np.broadcast_to(logits(1024), (2**30, 1024)))
    with pytest.raises(cs.DeviceError, match=r"out of memory|one buffer|INVALID_BUFFER_SIZE"):
        cs.softmax(vast)


@pytest.mark.skipif(sys.platform != "linux", reason="it asks /proc")
def test_a_cpu_whose_process_may_take_no_more_memory(opencl_device):
    if opencl_device.kind != "cpu":
        pytest.skip("its memory is not the process's")
    done = python(f"""
        import resource, numpy as np, pyopencl as cl, clsoftmax as cs
        x = np.zeros((2**16, 1024), "f")
        placed = cs.to_device(x, {opencl_device.index})
        elsewhere = placed.with_queue(cl.CommandQueue(placed.context))
        cs.softmax(placed, out=placed).finish()
        taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (taken + x.nbytes // 2, -1))
        for call in [
            lambda: cs.to_device(x, {opencl_device.index}),
            lambda: cs.softmax(placed).finish(),
            lambda: cs.softmax(elsewhere).finish(),
        ]:
            try:
                call()
            except cs.DeviceError as error:
                print("out of memory" in str(error))
        print(1 / cs.softmax(placed, out=placed)[-1, -1].get())
    """)
    assert done.stdout.split() == ["True", "True", "True", "1024.0"]


def test_a_gpu_with_little_free_memory_takes_a_long_row_in_batches(engine, monkeypatch, ran):
    queue, x = engine.context.adapter.own_queue(), logits((1, 70_001))

    def full(*_, **__):
        raise OutOfMemoryError("full")

    with engine.disguised(**SMALL_GPU), monkeypatch.context() as patch:
        patch.setattr(pipeline, "BATCH_BYTES", 2**17)
        patch.setattr(engine.context, "idle_staging", [])
        patch.setattr(queue, "mirror", full)
        assert_right("softmax", cs.softmax(x, device=engine.device), [x])
    assert len(ran()) >= 8


@under_interrupts
@pytest.mark.parametrize("route", ["whole", "streamed", "pipeline"])
def test_interrupts_at_any_moment(engine, route):
    x, out = logits((2, 70_001)), poisoned((2, 70_001), np.float32)
    adapter, placed = engine.context.adapter, cs.to_device(x, engine.device)

    def calls():
        cs.softmax(placed)
        return cs.softmax(x, out=out, device=engine.device)

    disguise = SMALL_GPU if route == "pipeline" else {}
    with pytest.MonkeyPatch.context() as patch, engine.disguised(**disguise):
        patch.setattr(pipeline, "BATCH_BYTES", 2**17 if route == "pipeline" else 2**21)
        patch.setattr(engine.context, "idle_staging", [])
        if route != "whole":
            patch.setattr(adapter, "limits", replace(adapter.limits, max_buffer=2**19))
            patch.setattr(pipeline, "_TABLE_BYTES", 0)
        expected, interrupts = calls().copy(), 0
        for delay in np.random.default_rng(0).uniform(1e-5, 3e-3, 100):
            interrupts += interrupted(calls, delay)
            assert np.array_equal(calls(), expected)
    assert interrupts > 50
    assert_right("softmax", expected, [x])
    assert_right("softmax", cs.to_numpy(cs.softmax(placed)), [x])
