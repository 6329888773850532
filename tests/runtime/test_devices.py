"""Listing, naming and choosing devices."""

import pickle
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from engines import DEVICES, OPENCL
from processes import python, softmax, without_drivers
from reference import assert_right, logits

import clsoftmax as cs
from clsoftmax._runtime import devices as _devices
from clsoftmax._runtime.host_call import MIN_DEVICE_VALUES, MIN_DEVICE_VALUES_WITH_SHORTCUT


def test_devices_are_in_the_documented_order(monkeypatch):
    class Found(SimpleNamespace):
        limits = DEVICES[0].limits

    found = [
        Found(backend="opencl", name="cpu", kind="cpu", integrated=True),
        Found(backend="opencl", name="integrated", kind="gpu", integrated=True),
        Found(backend="opencl", name="discrete", kind="gpu", integrated=False),
        Found(backend="cuda", name="cuda", kind="gpu", integrated=False),
    ]
    monkeypatch.setattr(_devices, "_adapters_of", lambda b: [a for a in found if a.backend == b])
    names = [device.name for device in _devices._discover.__wrapped__()]
    assert names == ["discrete", "integrated", "cuda", "cpu", "NumPy"]


def test_every_spelling(device, monkeypatch):
    nth = [each for each in DEVICES if each.backend == device.backend].index(device)
    name = "numpy" if device.backend == "numpy" else f"{device.backend}:{nth}"
    numbers = [] if device.backend == "numpy" else [device.index, str(device.index)]
    for spec in *numbers, name, device, pickle.loads(pickle.dumps(device)):
        assert cs.get_device(spec) == device
    monkeypatch.setenv("CLSOFTMAX_DEVICE", name)
    assert cs.get_device() == device


def test_a_pickle_names_nothing_private():
    assert b"clsoftmax._" not in pickle.dumps(DEVICES[0])
    assert pickle.loads(pickle.dumps(DEVICES[0])) == DEVICES[0]


def test_a_bad_default_is_traced_to_its_variable(monkeypatch):
    monkeypatch.setenv("CLSOFTMAX_DEVICE", "99")
    with pytest.raises(cs.DeviceError, match="CLSOFTMAX_DEVICE"):
        cs.softmax([1, 2])


def test_a_broken_backend_leaves_the_other(monkeypatch):
    broken = SimpleNamespace(find_adapters=lambda: 1 / 0)
    monkeypatch.setitem(sys.modules, "clsoftmax._backends.cuda", broken)
    found = [device.name for device in _devices._discover.__wrapped__()]
    assert found == [device.name for device in DEVICES if device.backend != "cuda"]


def test_a_number_never_names_numpy(tmp_path):
    script = """
        import clsoftmax as cs
        for call in cs.get_device, lambda spec: cs.softmax([1, 2], device=spec):
            try:
                call(0)
            except cs.DeviceError as error:
                print("softmax --check" in str(error))
    """
    hidden = without_drivers(tmp_path)
    assert python(script, **hidden).stdout.split() == ["True", "True"]
    for arguments in ["--device=0", "1", "2"], ["--check", "--device=0"], ["--check", "--cpu"]:
        assert softmax(*arguments, **hidden)[0] == 1
    assert softmax("1", "2", CLSOFTMAX_DEVICE="0", **hidden)[:2] == (1, "")


def test_the_log_has_each_calls_operation_and_device(device, caplog):
    x = logits(5)
    for array, spec in (x, device), (cs.to_device(x, device), None):
        for _ in range(2):
            caplog.clear()
            with caplog.at_level("DEBUG", "clsoftmax"):
                cs.activate(array, "gelu", device=spec)
            assert "operation: activate gelu" in caplog.text
            assert device.name in caplog.text


def test_the_defaults():
    assert cs.get_device() == DEVICES[0]
    assert cs.get_device("cpu") == next(device for device in DEVICES if device.kind == "cpu")


@pytest.mark.parametrize(
    "spec",
    [len(DEVICES) - 1, -1, "cuda:99", "opencl:", "abacus", "", replace(DEVICES[0], name="gone")],
)
def test_a_missing_device_lists_the_others(spec):
    with pytest.raises(cs.DeviceError) as caught:
        cs.softmax([1, 2], device=spec)
    assert all(str(device) in str(caught.value) for device in DEVICES)
    assert '"opencl:N"' in str(caught.value)


@pytest.mark.parametrize(
    ("name", "least"),
    [("logsumexp", MIN_DEVICE_VALUES), ("softmax", MIN_DEVICE_VALUES_WITH_SHORTCUT)],
)
def test_only_large_inputs_go_to_a_device_unasked(name, least, ran, monkeypatch):
    def ran_a_kernel(size):
        x = logits(size)
        assert_right(name, getattr(cs, name)(x), [x])
        return bool(ran())

    assert not ran_a_kernel(least - 1)
    assert ran_a_kernel(least)
    monkeypatch.setenv("CLSOFTMAX_DEVICE", "0")
    assert ran_a_kernel(3)


def test_a_device_without_float64(opencl_device, monkeypatch):
    wide = cs.to_device(np.ones(3), opencl_device)
    adapter = _devices.adapter_of(opencl_device)
    monkeypatch.setattr(adapter, "limits", replace(adapter.limits, float64=False))
    context = adapter.own_queue().context
    monkeypatch.setattr(context, "prepared", type(context.prepared)())
    monkeypatch.setattr(context, "target", context.target._replace(float64=False))
    for x in [1.0, 2.0, 3.0], np.arange(3):
        y = cs.softmax(x, device=opencl_device)
        assert y.dtype == np.float32
        assert_right("softmax", y, [x])
    with pytest.raises(cs.DeviceError, match="has no float64"):
        cs.softmax(np.ones(3), device=opencl_device)
    with pytest.raises(cs.DeviceError, match="has no float64"):
        cs.softmax(cs.to_device(logits((3, 4)), opencl_device), temperature=wide)


def test_an_array_too_large_for_a_named_device(monkeypatch):
    adapter = _devices.adapter_of(OPENCL[0])
    monkeypatch.setattr(adapter, "limits", replace(adapter.limits, max_buffer=100))
    with pytest.raises(cs.DeviceError, match="400 bytes"):
        cs.to_device(logits(100), OPENCL[0])
    assert_right("softmax", cs.softmax(logits(100), device=OPENCL[0]), [logits(100)])


def test_importing_and_small_calls_load_no_driver():
    script = """
        import sys, clsoftmax
        clsoftmax.softmax([1, 2, 3])
        clsoftmax.softmax([0] * 2**19, device=clsoftmax.get_device("numpy"))
        clsoftmax.synchronize("numpy")
        print([name for name in ("pyopencl", "cuda.core", "mako", "torch") if name in sys.modules])
    """
    assert python(script).stdout == "[]\n"


@pytest.mark.parametrize(
    ("sabotage", "reason"),
    [
        ('sys.modules["pyopencl"] = None', "no OpenCL or CUDA device was found"),
        ('os.environ["PYOPENCL_BUILD_OPTIONS"] = "-Dprobe=1"', "BUILD_PROGRAM_FAILURE"),
        # Mesa's Clover has no newer language.
        ('os.environ["PYOPENCL_BUILD_OPTIONS"] = "-cl-std=CL1.1"', "BUILD_PROGRAM_FAILURE"),
    ],
)
def test_falling_back_to_numpy_warns_once(sabotage, reason):
    done = python(f"""
        import os, sys, warnings
        sys.modules["cuda"] = None
        {sabotage}
        import clsoftmax as cs
        warnings.simplefilter("always")
        print(cs.softmax([0] * 2**18)[0] * 2**18, cs.softmax([0] * 2**19)[0] * 2**19)
        print(cs.get_device("cpu").backend)
    """)
    assert done.stdout.split() == ["1.0", "1.0", "numpy"]
    (warning,) = [line for line in done.stderr.splitlines() if "FallbackWarning" in line]
    assert warning.startswith("<string>:")
    assert reason in warning
    assert "pocl-opencl-icd" in warning


def test_a_kind_names_the_first_of_its_devices_that_can_build(monkeypatch):
    numpy = cs.get_device("numpy")
    gpus = [replace(OPENCL[0], index=i, kind="gpu", name=name) for i, name in enumerate("abc")]
    monkeypatch.setattr(_devices, "devices", lambda: [*gpus, numpy])
    for broken, chosen in ("", "a"), ("a", "b"), ("abc", "c"):
        monkeypatch.setattr(
            _devices, "fault_of", lambda device, broken=broken: device.name in broken
        )
        assert [cs.get_device(kind).name for kind in ("gpu", "opencl")] == [chosen] * 2
