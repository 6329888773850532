"""Words, names and other libraries' objects as devices, and PYOPENCL_CTX."""

import pickle
import sys
from dataclasses import replace
from functools import partial

import dask.array as da
import pyopencl as cl
import pytest
import torch
from engines import DEVICES, OPENCL
from processes import python, softmax, without_drivers
from reference import assert_right, logits

import clsoftmax as cs
from clsoftmax._runtime import devices as _devices

SHAPE, LARGE = (37, 203), (1300, 203)

MACHINE = [
    ("opencl", "gpu", "NVIDIA GeForce RTX 3060 Ti"),
    ("opencl", "gpu", "Radeon RX 7600"),
    ("opencl", "gpu", "Radeon RX 7600 XT"),
    ("cuda", "gpu", "NVIDIA GeForce RTX 3060 Ti"),
    ("cuda", "gpu", "NVIDIA L4"),
    ("opencl", "cpu", "Metallic i7-1165G7"),
    ("numpy", "cpu", "NumPy"),
]


@pytest.fixture
def machine(monkeypatch):
    listed = [
        replace(DEVICES[0], index=index, backend=backend, kind=kind, name=name)
        for index, (backend, kind, name) in enumerate(MACHINE)
    ]
    monkeypatch.setattr(_devices, "devices", lambda: listed)
    monkeypatch.setattr(_devices, "fault_of", lambda _: None)
    return listed


@pytest.mark.parametrize(
    ("spec", "index"),
    [
        ("gpu", 0),
        ("GPU", 0),
        ("opencl", 0),
        ("cuda", 3),
        ("CUDA:1", 4),
        ("NumPy", 6),
        ("l4", 4),
        ("7600 xT", 2),
        ("radeon rx 7600", 1),  # A whole name, though it is a part of another.
        (torch.device("cpu"), 5),
        (torch.device("cuda", 1), 4),
    ],
    ids=str,
)
def test_words_and_names(machine, spec, index):
    assert cs.get_device(spec) is machine[index]


def test_pytorchs_cuda_is_its_current_device(machine, monkeypatch):
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 1)
    for started, index in (False, 3), (True, 4):
        monkeypatch.setattr(torch.cuda, "is_initialized", lambda started=started: started)
        assert cs.get_device(torch.device("cuda")) is machine[index]


@pytest.mark.parametrize(
    ("spec", "error", "message"),
    [
        ("rtx", cs.DeviceError, r"'rtx' fits several devices \(0, 3\)"),
        ("7600", cs.DeviceError, "no device '7600'"),
        (-1, cs.DeviceError, "no device -1"),
        (" ", cs.DeviceError, "no device ' '"),
        (torch.device("meta"), cs.DeviceError, r"no device 'torch.device\(meta\)'"),
        (torch.device("cuda", 2), cs.DeviceError, "no device 'cuda:2'"),
        (True, TypeError, "device cannot be True"),
        (cs.queue("opencl").context, TypeError, "device cannot be <pyopencl.Context"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_bad_spelling_gets_the_forms_and_the_devices(machine, spec, error, message):
    with pytest.raises(error, match=message) as caught:
        cs.get_device(spec)
    assert all(str(each) in str(caught.value) for each in (*machine, "pyopencl.CommandQueue"))


def test_a_kind_that_is_missing_is_not_taken_for_a_name(machine):
    machine[:-1] = [replace(machine[5], index=0, name="A GPU simulator for CUDA")]
    for spec in "gpu", "cuda":
        with pytest.raises(cs.DeviceError, match="there is no device"):
            cs.get_device(spec)


def test_a_pyopencl_device(opencl_device, ran):
    handle, x = cs.queue(opencl_device).device, logits(SHAPE)
    assert cs.get_device(handle) is opencl_device
    for array in x, cs.to_device(x, handle):
        assert_right("softmax", cs.to_numpy(cs.softmax(array, device=handle)), [x])
        (queue,) = {launch.event.command_queue for launch in ran()}
        assert queue.context == cs.queue(handle).context  # A GPU stages host arrays on others.
    assert queue == cs.queue(handle)


def test_a_sub_device_is_named_by_a_queue(opencl_device):
    whole, equally = cs.queue(opencl_device).device, cl.device_partition_property.EQUALLY
    if equally not in whole.partition_properties or whole.max_compute_units < 2:
        pytest.skip("the device cannot be partitioned")
    script = f"""
        import os, pyopencl as cl, clsoftmax as cs
        part = cs.queue({opencl_device.index}).device.create_sub_devices([{equally}, 1])[0]
        queue = cl.CommandQueue(cl.Context([part]))
        index = -1 if queue.device == part else {opencl_device.index}  # PoCL 3 gives the parent.
        print(cs.get_device(queue).index == index, cs.to_device([0], queue).queue == queue)
        try:
            cs.get_device(part)
        except cs.DeviceError as error:
            print(error, flush=True)
        os._exit(0)  # PoCL can crash as it releases a sub-device.
    """
    found, refusal = python(script).stdout.splitlines()
    assert found == "True True"
    assert "pass a pyopencl.CommandQueue" in refusal


def test_the_librarys_queue(device):
    if device.backend != "opencl":
        with pytest.raises(cs.DeviceError, match=r'no pyopencl queue.*queue\("opencl"\)'):
            cs.queue(device)
        return
    queue = cs.queue(device)
    assert isinstance(queue, cl.CommandQueue)
    assert cs.to_device(logits(3), device).queue == queue == cs.queue(device.index)
    other = cl.CommandQueue(queue.context)
    assert cs.queue(other) is other
    assert cs.get_device(other) is device


def test_without_a_driver_there_is_no_queue_and_no_first_choice(tmp_path):
    script = """
        import os, clsoftmax as cs
        for os.environ["PYOPENCL_CTX"] in "", "0":
            try:
                cs.queue()
            except cs.DeviceError as error:
                print("PYOPENCL_CTX" in str(error), "softmax --check" in str(error))
    """
    assert python(script, **without_drivers(tmp_path)).stdout == "False True\nTrue True\n"


def test_the_recipe_for_ci_fails_without_a_driver(tmp_path):
    assert softmax("1", "2", "3", CLSOFTMAX_DEVICE="opencl")[0] == 0
    assert softmax("1", "2", "3", CLSOFTMAX_DEVICE="opencl", **without_drivers(tmp_path))[0] == 1


def test_the_command_takes_words_and_names():
    for spec in "OpenCL", OPENCL[0].name[1:].upper():
        if sum(spec.lower() in device.name.lower() for device in DEVICES) < 2:
            status, printed, log = softmax(f"--device={spec}", "-v", "--dtype=float32", "0", "0")
            assert (status, printed.count("0.500")) == (0, 2)
            assert OPENCL[0].name in log
    status, _, log = softmax("--device=abacus", "1")
    assert status == 1
    assert all(str(each) in log for each in (*DEVICES, "part of one device's name"))


def test_dask_takes_a_pyopencl_device_and_refuses_a_queue(opencl_device, ran):
    queue, x = cs.queue(opencl_device), logits(SHAPE)
    lazy = pickle.loads(pickle.dumps(cs.softmax(da.from_array(x), device=queue.device)))
    assert_right("softmax", lazy.compute(scheduler="synchronous"), [x])
    assert {launch.device for launch in ran()} == {opencl_device}
    for function in cs.softmax, partial(cs.activate, activation="relu"):
        with pytest.raises(TypeError, match=r"Dask's workers.*device=queue.device"):
            function(da.from_array(x), device=queue)


def answers_for(device):
    handle = cs.queue(device).device
    platform = handle.platform
    return f"{cl.get_platforms().index(platform)}:{platform.get_devices().index(handle)}"


def test_pyopencl_ctx_is_the_first_choice(opencl_device, ran, monkeypatch):
    monkeypatch.setenv("PYOPENCL_CTX", answers_for(opencl_device))
    cs.softmax(logits(SHAPE))
    assert not ran()
    assert_right("softmax", cs.softmax(logits(LARGE)), [logits(LARGE)])
    assert {launch.device for launch in ran()} == {cs.get_device()} == {opencl_device}


@pytest.mark.parametrize("answers", ["abacus", "0:abacus", "0:0:0"])
def test_a_bad_pyopencl_ctx_matters_only_where_it_would_choose(answers, monkeypatch):
    x = logits(LARGE)
    cs.softmax(x)  # The prepared call must notice the change.
    monkeypatch.setenv("PYOPENCL_CTX", answers)
    for call in cs.get_device, cs.queue, lambda: cs.softmax(x), lambda: cs.to_device(x):
        with pytest.raises(cs.DeviceError, match=f"PYOPENCL_CTX='{answers}' names no") as caught:
            call()
        assert str(DEVICES[0]) in str(caught.value)
    assert cs.softmax([0, 0]).tolist() == [0.5, 0.5]
    assert cs.get_device(0) == DEVICES[0]
    monkeypatch.setenv("CLSOFTMAX_DEVICE", "0")
    assert_right("softmax", cs.softmax(x), [x])


def test_the_check_reports_a_bad_pyopencl_ctx():
    status, _, log = softmax("--check", PYOPENCL_CTX="abacus")
    assert status == 1
    assert "PYOPENCL_CTX='abacus' names no device" in log


def test_pyopencl_ctx_asks_nothing_at_a_terminal(monkeypatch, capsys):
    class Terminal:
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdin", Terminal())
    platform = cs.queue(OPENCL[0]).device.platform
    monkeypatch.setenv("PYOPENCL_CTX", str(cl.get_platforms().index(platform)))  # It has no device.
    assert cs.queue().device == platform.get_devices()[0]
    assert capsys.readouterr().out == ""
