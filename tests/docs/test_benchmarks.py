"""The benchmark runs, saves its figures and notices a wrong result. Its times are not judged."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.extra

ROOT = Path(__file__).parents[2]
BREAK_KERNELS = "from clsoftmax._kernels.program import Program; Program.run = lambda *_: 0; "


def measured(tmp_path, options, preamble=""):
    script = preamble + "import runpy; runpy.run_module('benchmarks', run_name='__main__')"
    options = f"--device 0 --peers torch --dtypes float32 --mebibytes 1 {options}"
    command = [sys.executable, "-c", script, *options.split(), "--output", tmp_path / "cells.json"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done.returncode, json.loads((tmp_path / "cells.json").read_text())


@pytest.mark.parametrize(("preamble", "wrong"), [("", 0), (BREAK_KERNELS, 1)])
def test_a_small_grid(tmp_path, preamble, wrong):
    status, figures = measured(tmp_path, "--only 128 4x64", preamble)
    cells = figures["cells"]
    assert status == wrong
    assert [cell["shape"] for cell in cells] == [[2048, 128], [1024, 4, 64]]
    assert [len(cell["wrong"]) for cell in cells] == [wrong] * 2
    assert all("torch" in cell["seconds"] for cell in cells)


@pytest.mark.parametrize(
    ("suite", "choice", "count"),
    [
        ("relatives", "2x4096 --dtypes bfloat16", 3),  # Some of these sums are exactly 0.
        ("family", "4x64", 5),
        ("coefficients", "1024 --dtypes float32", 2),
        ("entropy", "128 --dtypes bfloat16", 1),
        ("loss attention", "304", 2),
        ("activations", "tanh", 3),
        ("elementwise", "beta channels gated loss", 10),
        ("segments", "geometric shortx8", 8),
    ],
)
def test_the_other_suites(tmp_path, suite, choice, count):
    status, figures = measured(tmp_path, f"--suites {suite} --only {choice} --peers")
    assert status == 0
    assert [cell["wrong"] for cell in figures["cells"]] == [[]] * count


def test_the_suites_that_are_not_shares(tmp_path):
    status, figures = measured(tmp_path, "--suites calls new_lengths host first footprint")
    assert status == 0
    assert {timing["suite"] for timing in figures["timings"]} == {
        "calls",
        "new_lengths",
        "host",
        "first",
    }
    (footprint,) = figures["footprint"].values()
    assert 0 < footprint["kernels"] < 60


@pytest.mark.parametrize(("preamble", "wrong"), [("", []), (BREAK_KERNELS, ["opencl0"])])
def test_tokens(tmp_path, preamble, wrong):
    status, figures = measured(tmp_path, "--suites tokens --only 50", preamble)
    assert status == len(wrong)
    assert [timing["wrong"] for timing in figures["timings"]] == [wrong] * 3


def test_scipys_names(tmp_path):
    status, figures = measured(tmp_path, "--suites scipy --only 3 10x10:0")
    assert (status, len(figures["timings"])) == (0, 16)


def test_programs(tmp_path):
    status, figures = measured(tmp_path, "--suites programs --only 256x1000 4096x64")
    assert status == 0
    assert [[*timing["seconds"]][-2:] for timing in figures["timings"]] == [
        ["on tensors", "torch"]
    ] * 4


@pytest.mark.parametrize(("preamble", "wrong"), [("", []), (BREAK_KERNELS, ["ours"])])
def test_a_transformer_follows_pytorchs_loss_curve(tmp_path, preamble, wrong):
    status, figures = measured(tmp_path, "--suites training", preamble)
    (training,) = figures["training"]
    assert (status, training["wrong"]) == (len(wrong), wrong)
    assert training["losses"]["torch"][-1] < 0.98 * training["losses"]["torch"][0]
    assert min(training["bytes"].values()) > 2**17  # The logits alone are that large.


def test_statistics_and_a_head(tmp_path):
    status, figures = measured(tmp_path, "--suites statistics head")
    assert status == 0
    assert [[*each["shares"]] for each in figures["statistics"]] == [["opencl0", "torch"]] * 12
    assert [each["wrong"] for each in figures["head"]] == [[]]


def test_the_commands_suite(tmp_path):
    _, figures = measured(tmp_path, "--suites command --only 2000 --peers")
    assert len(figures["command"]) == 6
    assert all(10 < case["megabytes"] < 500 for case in figures["command"].values())


def test_the_accuracy_suite_tells_a_lost_result_from_a_kept_one(tmp_path):
    _, figures = measured(tmp_path, "--suites accuracy")
    errors = figures["accuracy"]
    assert max(case["opencl0"] for case in errors.values()) < 416  # gelu's bound at -10.
    assert errors["loss, 30 ahead"]["torch"] > 1000


def test_the_chart_names_the_hardware_and_each_contender(tmp_path):
    _, figures = measured(tmp_path, "--only 128 4x64")
    files = tmp_path / "cells.json", tmp_path / "chart.svg"
    subprocess.run([sys.executable, "-m", "benchmarks.chart", *files], cwd=ROOT, check=True)
    for text in figures["hardware"], "clsoftmax, OpenCL", "PyTorch", "axis 1":
        assert text in files[1].read_text()


def test_random_axes_and_a_loss_along_another(tmp_path):
    options = "--suites axes loss --only 19x64 --peers --without-ptx"
    status, figures = measured(tmp_path, options)
    assert status == 0
    assert [(cell["shape"], cell["wrong"]) for cell in figures["cells"]] == [
        ([215, 19, 64], [])
    ] * 2
