"""The examples that need no download."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.extra


def printed_by(example, device, *arguments):
    script = Path(__file__).parents[2] / "examples" / example
    command = [sys.executable, script, f"--device={device.index}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_attention_agrees_with_pytorch(opencl_device):
    printed = printed_by("attention.py", opencl_device)
    assert float(re.search(r"within (\S+)", printed)[1]) < 1e-5


def test_dask_rows_sum_to_one(opencl_device):
    printed = printed_by("dask_rows.py", opencl_device, "--columns=1500000")
    sums = re.search(r"sum to \[(.*)\]", printed)[1].split()
    assert [round(float(each), 5) for each in sums] == [1] * 4


def test_the_classifier_learns(opencl_device):
    printed = printed_by("classifier.py", opencl_device)
    assert printed.startswith(str(opencl_device))
    assert float(re.search(r"held-out accuracy: ([\d.]+)%", printed)[1]) > 95
