"""`softmax --check`."""

import os
import sys

import pytest
from engines import OPENCL, Engine
from processes import softmax

import clsoftmax as cs
from clsoftmax._cli import check, diagnosis, self_test
from clsoftmax._kernels import launch


def test_a_kernel_that_is_wrong_fails(monkeypatch, capsys):
    render, softmax_alone = launch.render, self_test.trials_for(OPENCL[0])[:1]
    sound = "c.inverse_temperature = given.inverse_temperature"
    with Engine(OPENCL[0]).disguised() as engine:
        monkeypatch.setattr(engine.context, "kernels", {})
        monkeypatch.setattr(
            launch, "render", lambda v: render(v).replace(sound, f"{sound} * 1.01f")
        )
        monkeypatch.setattr(check, "trials_for", lambda _: softmax_alone)
        assert not check.check("opencl:0")
    assert "FAILED softmax: " in capsys.readouterr().out


def test_no_driver(tmp_path):
    hidden = {"OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": "", "CUDA_VISIBLE_DEVICES": ""}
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
