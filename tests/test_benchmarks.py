"""The benchmark runs, saves its figures and notices a wrong result. Its times are not judged."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BREAK_SOFTMAX = "import clsoftmax; clsoftmax.softmax = lambda *_, **__: None; "


@pytest.mark.parametrize(("preamble", "wrong"), [("", 0), (BREAK_SOFTMAX, 1)])
def test_a_small_grid(tmp_path, preamble, wrong):
    script = preamble + "import runpy; runpy.run_module('benchmarks', run_name='__main__')"
    options = [
        "--device",
        "0",
        "--peers",
        "torch",
        "--dtypes",
        "float32",
        "--shapes",
        "128",
        "4x64",
        "--mebibytes",
        "1",
    ]
    command = [sys.executable, "-c", script, *options, "--output", tmp_path / "grid.json"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == wrong, done.stderr
    cells = json.loads((tmp_path / "grid.json").read_text())["cells"]
    assert [cell["shape"] for cell in cells] == [[2048, 128], [1024, 4, 64]]
    assert [len(cell["wrong"]) for cell in cells] == [wrong] * 2
