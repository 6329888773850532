"""`softmax --check`."""

import multiprocessing
import os
import re
import sys
import time
from itertools import product

import pytest
from engines import OPENCL, Engine
from processes import softmax, without_drivers

import clsoftmax as cs
from clsoftmax._cli.check import caches, child, diagnosis

POCL = [d for d in OPENCL if "PoCL" in Engine(d).context.device.platform.version]
needs_pocl = pytest.mark.skipif(not POCL, reason="no device of PoCL's")

# Every process runs this as it starts. It leaves one check, and then plays the driver's fault.
STAND_IN = """
import os, pyopencl as cl
from clsoftmax._cli import check
check.trials_for = lambda device: [
    trial for trial in check.self_test.trials_for(device) if trial.name == "softmax"
]
"""


def check_with(fault, folder, *arguments, **environment):
    (folder / "sitecustomize.py").write_text(STAND_IN + fault)
    path = os.pathsep.join([str(folder), *sys.path])
    return softmax("--check", *arguments, PYTHONPATH=path, **environment)[:2]


def test_a_kernel_that_is_wrong_fails(tmp_path):
    fault = """
program, sound = cl.Program, "c.inverse_temperature = given.inverse_temperature"
cl.Program = lambda context, source: program(context, source.replace(sound, sound + " * 1.01f"))
"""
    status, report = check_with(fault, tmp_path, "--device=opencl:0")
    assert status == 1
    assert re.search(r"FAILED softmax: \d+ of \d+ values are wrong", report)
    assert "Update it" in report


def test_a_driver_that_aborts_is_survived(tmp_path):
    status, report = check_with("cl.enqueue_nd_range_kernel = lambda *_: os.abort()", tmp_path)
    assert status == 1
    assert "FAILED softmax: the driver aborted the process, with SIGABRT" in report
    assert "NumPy (numpy cpu)\n  1 of 1 checks passed" in report
    assert "cache" not in report


def test_a_driver_that_aborts_as_it_is_loaded(tmp_path):
    (tmp_path / "vendor.icd").touch()
    fault = "cl.get_platforms = os.abort"
    status, report = check_with(fault, tmp_path, OCL_ICD_VENDORS=str(tmp_path))
    assert status == 1
    assert "FAILED to list the devices: the driver aborted" in report
    assert str(tmp_path / "vendor.icd") in report


def hanging():
    yield os.getpid()
    time.sleep(600)


def test_a_child_that_hangs_is_ended(monkeypatch):
    items = child.in_a_child(hanging)
    process = next(items)
    monkeypatch.setattr(child, "PATIENCE", 0.1)
    with pytest.raises(child.Crash, match="the driver hung"):
        next(items)
    assert process not in [each.pid for each in multiprocessing.active_children()]


@needs_pocl
def test_cut_and_empty_files_in_pocls_cache(tmp_path):
    cache, device = {"POCL_CACHE_DIR": str(tmp_path / "cache")}, f"--device={POCL[0].index}"
    assert softmax(device, "1", "2", **cache)[0] == 0  # The check needs other kernels.
    files = [*tmp_path.rglob("program.bc"), *tmp_path.rglob("*.so")]
    (tmp_path / "cache/tempfile_draft.so").touch()  # As a killed build leaves it.
    assert check_with("", tmp_path, device, **cache)[0] == 0

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POCL_CACHE_DIR", cache["POCL_CACHE_DIR"])
        for file, share in product(files, [0, 0.01, 0.5, 0.99]):
            whole = file.read_bytes()
            file.write_bytes(whole[: int(len(whole) * share)])
            assert str(file) in caches.cut_cache_files()
            file.write_bytes(whole)

    for file in tmp_path.rglob("program.bc"):
        os.truncate(file, 300)
    status, report = check_with("", tmp_path, device, **cache)
    assert status == 1
    assert f"The cache in {tmp_path / 'cache'} is damaged" in report
    assert "install" not in report


def test_a_cache_whose_damage_shows_only_in_use(tmp_path):
    fault = f"""
enqueue, damaged = cl.enqueue_nd_range_kernel, lambda: os.environ["POCL_CACHE_DIR"] == "{tmp_path}"
cl.enqueue_nd_range_kernel = lambda *arguments: os.abort() if damaged() else enqueue(*arguments)
"""
    status, report = check_with(fault, tmp_path, "--device=opencl:0", POCL_CACHE_DIR=str(tmp_path))
    assert status == 1
    assert f"The cache in {tmp_path} is damaged" in report


def test_a_full_disk(tmp_path):
    fault = """
import shutil, types
shutil.disk_usage = lambda _: types.SimpleNamespace(free=0)
os.environ["PYOPENCL_BUILD_OPTIONS"] = "-Dprobe=1"
"""
    status, report = check_with(fault, tmp_path, "--device=opencl:0", XDG_CACHE_HOME=str(tmp_path))
    assert status == 1
    assert f"{tmp_path} is on a disk that is full" in report
    assert "install" not in report


def test_no_driver(tmp_path):
    hidden = without_drivers(tmp_path)
    assert softmax("1", "2", "3", **hidden) == (0, "0.090 0.245 0.665\n", "")
    status, report, _ = softmax("--check", **hidden)
    assert status == 1
    assert f"looked for in {tmp_path} alone" in report
    assert "pocl-opencl-icd" in report or "nvidia.icd" in report


@pytest.mark.parametrize("from_pip", [False, True], ids=["any driver", "pip's PoCL"])
def test_a_driver_that_cannot_build(from_pip, tmp_path):
    cpu = next((device for device in OPENCL if device.kind == "cpu"), None) or pytest.skip("no CPU")
    if from_pip:
        (folder := tmp_path / "pocl_binary_distribution-3.0.dist-info").mkdir()
        (folder / "METADATA").write_text("Name: pocl-binary-distribution\nVersion: 3.0\n")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    broken = {"PYOPENCL_BUILD_OPTIONS": "-Dprobe=1", "PYTHONPATH": path}
    status, report, _ = softmax("--check", f"--device={cpu.index}", **broken)
    assert status == 1
    assert "BUILD_PROGRAM_FAILURE" in report
    assert ("pip uninstall pocl-binary-distribution" in report) == from_pip
    assert ("Update or reinstall" in report) != from_pip


def test_a_default_device_that_does_not_exist():
    status, _, errors = softmax("--check", CLSOFTMAX_DEVICE="99")
    assert status == 1
    assert "no device '99' (from CLSOFTMAX_DEVICE)" in errors


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep caches elsewhere")
def test_a_cache_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    folders = {"XDG_CACHE_HOME": f"{tmp_path}/file/cache", "POCL_CACHE_DIR": str(tmp_path)}
    status, report, _ = softmax("--check", "--device=opencl:0", **folders)
    assert status == 1
    assert "FAILED: PyOpenCL cannot write its cache" in report
    assert "export XDG_CACHE_HOME" in report
    assert "reinstall" not in report


def test_an_nvidia_driver_that_is_not_registered(monkeypatch):
    others = [device for device in cs.devices() if "NVIDIA" not in device.name]
    monkeypatch.delenv("OCL_ICD_VENDORS", raising=False)  # It may get a diagnosis of its own.
    monkeypatch.setattr(diagnosis, "devices", lambda: others)
    monkeypatch.setattr(diagnosis, "_loads", lambda library: "opencl" in library)
    (found,) = diagnosis.diagnoses()
    assert "echo libnvidia-opencl.so.1 > ~/icd/nvidia.icd" in found


SHORT_REPORT = """
check.report._MOST_BYTES = 2**21
check.report._CASES[:] = [check.report._CASES[2], check.report._CASES[-2]]
"""


def test_a_report_has_versions_a_description_and_shares_of_copy(tmp_path):
    status, report = check_with(SHORT_REPORT, tmp_path, "--report", "--device=opencl:0")
    assert status == 0
    assert report.startswith(f"clsoftmax {cs.__version__}, pyopencl ")
    assert Engine(OPENCL[0]).context.device.driver_version in report
    assert len(re.findall(r"of (?:1000|32000) +float\d\d +\d+% of \d+ GB/s  \w+", report)) == 4


def test_a_report_checks_what_it_times(tmp_path):
    fault = """
program, sound = cl.Program, "(from_float16(stored)"
cl.Program = lambda context, source: program(context, source.replace(sound, sound + " * 2"))
"""
    status, report = check_with(SHORT_REPORT + fault, tmp_path, "--report", "--device=opencl:0")
    assert status == 1
    assert re.findall(r"of 1000 +(\w+) .*FAILED: \d+ of 2000 values", report) == ["float16"]
