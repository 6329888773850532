"""The driver is told of the small device's limits too, and refuses what exceeds them."""

import numpy as np
import pytest
from engines import OPENCL, Engine
from reference import assert_right

import clsoftmax as cs

(DEVICE,) = OPENCL


def test_a_double_in_a_kernel_would_not_build(capfd):
    with pytest.raises(cs.DeviceError, match="cl_khr_fp64"):
        Engine(DEVICE).context.build("kernel void k(global double* x) { *x = 0; }", "k")
    capfd.readouterr()


def test_too_much_local_memory_would_not_launch():
    boastful = Engine(DEVICE, disguise={"local_memory": 2**16})
    with boastful.disguised(), pytest.raises(cs.DeviceError, match="OUT_OF_RESOURCES"):
        cs.softmax(np.zeros(9000, np.float32), device=DEVICE)


def test_lists_become_float32_and_float64_is_refused():
    y = cs.softmax([1.0, 2.0, 3.0], device=DEVICE)
    assert y.dtype == np.float32
    assert_right("softmax", y, [[1.0, 2.0, 3.0]])
    with pytest.raises(cs.DeviceError, match="has no float64"):
        cs.softmax(np.ones(3), device=DEVICE)
