"""The driver is told of the small device's limits too, and refuses what exceeds them."""

import numpy as np
import pyopencl as cl
import pytest
from engines import OPENCL, Engine
from reference import assert_right

import clsoftmax as cs

(DEVICE,) = OPENCL


def test_a_double_in_a_kernel_would_not_build(capfd):
    with pytest.raises(cs.DeviceError, match="cl_khr_fp64"):
        Engine(DEVICE).context.build("kernel void k(global double* x) { *x = 0; }", "k")
    capfd.readouterr()


def test_too_much_local_memory_does_not_launch_and_is_planned_again(monkeypatch):
    refusals, enqueue = [], cl.enqueue_nd_range_kernel

    def watched(*arguments):
        try:
            return enqueue(*arguments)
        except cl.Error as error:
            refusals.append(error.code)
            raise

    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", watched)
    x = np.linspace(-4, 4, 9000, dtype=np.float32)
    with Engine(DEVICE, disguise={"local_memory": 2**16}).disguised():
        y = cs.softmax(x, device=DEVICE)
    assert {*refusals} == {cl.status_code.OUT_OF_RESOURCES}
    assert_right("softmax", y, [x])


def test_lists_become_float32_and_float64_is_refused():
    y = cs.softmax([1.0, 2.0, 3.0], device=DEVICE)
    assert y.dtype == np.float32
    assert_right("softmax", y, [[1.0, 2.0, 3.0]])
    with pytest.raises(cs.DeviceError, match="has no float64"):
        cs.softmax(np.ones(3), device=DEVICE)
