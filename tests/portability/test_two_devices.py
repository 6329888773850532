"""Two devices of one driver."""

import re

import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from engines import DEVICES, OPENCL, Engine
from processes import softmax
from reference import assert_right, logits

import clsoftmax as cs


def test_one_context_for_both():
    devices = [Engine(device).context.device for device in OPENCL]
    context, x = cl.Context(devices), logits((37, 203))
    for device in devices * 2:
        y = cs.softmax(cl_array.to_device(cl.CommandQueue(context, device), x))
        assert [event.command_queue.device for event in y.events] == [device]
        assert_right("softmax", y.get(), [x])


def test_the_self_test_passes_on_each():
    status, report, log = softmax("--check")
    assert (status, log) == (0, "")
    for device in DEVICES:
        assert re.search(rf"{re.escape(str(device))}\n  (4\d) of \1 checks passed", report)


def test_arrays_do_not_cross_between_them():
    first, second = (cs.to_device(logits(9), device) for device in OPENCL)
    with pytest.raises(ValueError, match="must be on one device"):
        cs.softmax(first, out=second)
    with pytest.raises(ValueError, match="device="):
        cs.softmax(first, device=OPENCL[1])
