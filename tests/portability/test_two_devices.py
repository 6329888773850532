"""Two devices of one driver."""

import re

import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from engines import DEVICES, OPENCL, Engine
from processes import softmax
from reference import assert_right, logits

import clsoftmax as cs
from clsoftmax._runtime import devices as _devices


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
        assert re.search(rf"{re.escape(str(device))}\n  ([67]\d) of \1 checks passed", report)


def test_arrays_do_not_cross_between_them():
    first, second = (cs.to_device(logits(9), device) for device in OPENCL)
    with pytest.raises(ValueError, match="must be on one device"):
        cs.softmax(first, out=second)
    with pytest.raises(ValueError, match="device="):
        cs.softmax(first, device=OPENCL[1])


def test_each_is_named_by_its_own_objects_and_words(ran):
    x = logits((37, 203))
    for device in OPENCL:
        handle = cs.queue(device).device
        for spec in handle, cl.CommandQueue(cl.Context([handle])), device.name.upper():
            assert_right("softmax", cs.softmax(x, device=spec), [x])
            assert {launch.event.command_queue.device for launch in ran()} == {handle}
    with pytest.raises(cs.DeviceError, match=r"fits several devices \(0, 1\)"):
        cs.get_device(OPENCL[0].name[-8:])  # Both end with the processor's name.


def test_a_queue_on_the_other_device_does_not_take_an_array():
    context = cl.Context([cs.queue(device).device for device in OPENCL])
    first, second = (cl.CommandQueue(context, device) for device in context.devices)
    with pytest.raises(ValueError, match="must be on one device"):
        cs.softmax(cl_array.to_device(first, logits(9)), device=second)


def test_pyopencl_ctx_makes_the_first_choice(ran, monkeypatch):
    x = logits((1300, 203))
    for answers, index in ("0:1", 1), ("portable:0", 0), (":1,0", 1), ("", 0):
        monkeypatch.setenv("PYOPENCL_CTX", answers)
        assert_right("softmax", cs.softmax(x), [x])
        assert {launch.device for launch in ran()} == {cs.get_device()} == {OPENCL[index]}
        assert cs.to_device(x).queue == cs.queue() == cs.queue(index)
    monkeypatch.setenv("PYOPENCL_CTX", "0:1")
    assert cs.get_device(0) == cs.get_device("opencl") == cs.devices()[0] == OPENCL[0]
    monkeypatch.setenv("CLSOFTMAX_DEVICE", "0")
    assert cs.get_device() == OPENCL[0]


def test_a_first_choice_that_does_not_work_is_passed_over(monkeypatch):
    monkeypatch.setenv("PYOPENCL_CTX", "0:1")
    broken = _devices.adapter_of(OPENCL[1])
    monkeypatch.setattr(_devices, "_lasting_fault", lambda a: "broken" if a is broken else None)
    assert cs.get_device() == OPENCL[0]
    assert cs.to_device(logits(9)).queue == cs.queue(0)
