"""A child process gets a result or an error, and never hangs."""

import os
import sys
import time

import pytest
from engines import COMPILING, OPENCL, Engine
from processes import python

from clsoftmax._backends.opencl import liveness

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
CPUS = [device for device in OPENCL if device.kind == "cpu" and sys.platform == "linux"]
each_device = pytest.mark.parametrize("index", [device.index for device in COMPILING])


def in_a_child(before, *calls):
    """What each call gives after a fork: the sum of its result, or its error."""
    done = python(f"""
        import os, signal, numpy as np, clsoftmax as cs
        large = np.zeros((1, 2**22), "f")
        {before}
        if os.fork() == 0:
            signal.alarm(60)
            for call in {calls}:
                try:
                    print(round(eval(call).sum()), flush=True)
                except cs.DeviceError as error:
                    print(error, flush=True)
            os._exit(0)
        assert os.wait()[1] == 0
    """)
    return done.stdout.splitlines(), done.stderr


@each_device
def test_a_started_driver_is_refused_at_once(index):
    calls = f"cs.softmax(large, device={index})", "cs.softmax(placed)"
    before = f"placed = cs.to_device(large, {index}); {'; '.join(calls)}"
    answers, _ = in_a_child(before, *calls, "cs.to_numpy(placed)", "cs.synchronize()")
    assert ["spawn" in answer for answer in answers] == [True] * 4


def test_with_no_device_named_the_child_runs_on_numpy():
    answers, log = in_a_child("cs.softmax(large)", "cs.softmax(large)", "cs.softmax([1, 2])")
    assert answers == ["1", "1"]
    assert "FallbackWarning" in log
    assert "spawn" in log
    assert "install" not in log


@pytest.mark.skipif(not os.path.exists("/proc/self/maps"), reason="it is seen on Linux alone")
def test_a_driver_that_the_caller_started():
    before = "import pyopencl; [p.get_devices() for p in pyopencl.get_platforms()]"
    (answer,), _ = in_a_child(before, "cs.softmax(large, device='opencl:0')")
    assert "spawn" in answer


@pytest.mark.skipif(not CPUS, reason="a GPU's driver fails after a fork, and does not hang")
@pytest.mark.parametrize("side", ["parent", "child"])
def test_a_fork_before_the_import(side):
    done = python(f"""
        import os, signal, numpy as np, pyopencl as cl

        def start_the_drivers():
            [platform.get_devices() for platform in cl.get_platforms()]

        if {side == "parent"}: start_the_drivers()
        if os.fork() == 0:
            signal.alarm(60)
            if {side == "child"}: start_the_drivers()
            import clsoftmax as cs
            print(round(cs.softmax(np.zeros(2**22, "f")).sum()), flush=True)
            os._exit(0)
        assert os.wait()[1] == 0
    """)
    assert done.stdout == "1\n"
    assert ("spawn" in done.stderr) == (side == "parent")


@pytest.mark.skipif(not CPUS, reason="it needs a driver with threads")
def test_a_busy_driver_is_not_taken_for_a_dead_one(monkeypatch):
    monkeypatch.setattr(liveness, "_SECONDS_TO_COPY", 0.01)
    busy, device = [True, True, True], Engine(CPUS[0]).context.device
    monkeypatch.setattr(liveness, "_native_threads_are_busy", lambda: busy.pop() if busy else True)
    copy = liveness.cl.enqueue_copy

    def after_the_callers_kernel(*arguments):
        while busy:
            time.sleep(0.01)
        copy(*arguments)

    monkeypatch.setattr(liveness.cl, "enqueue_copy", after_the_callers_kernel)
    assert liveness._answers(device)


def test_numpy_can_be_named_in_a_child():
    before = "import pyopencl; [p.get_devices() for p in pyopencl.get_platforms()]"
    call = "cs.softmax(large, device=cs.get_device('numpy'))"
    answers, log = in_a_child(before, call, "cs.to_device(large + 2**-22, 'numpy')")
    assert answers == ["1", "1"]
    assert "FallbackWarning" not in log


@each_device
def test_a_fork_before_any_use_is_no_matter(index):
    assert in_a_child("cs.softmax([1, 2])", f"cs.softmax(large, device={index})") == (["1"], "")


@each_device
def test_a_spawned_pool(index):
    done = python(f"""
        import functools, multiprocessing, clsoftmax as cs
        softmax = functools.partial(cs.softmax, device=cs.get_device({index}))
        softmax([1, 2])
        with multiprocessing.get_context("spawn").Pool(2) as pool:
            print([y.round(3).tolist() for y in pool.map(softmax, [[0, 0], [0, 3]])])
    """)
    assert done.stdout == "[[0.5, 0.5], [0.047, 0.953]]\n"
