"""The example that needs no download."""

import re
import subprocess
import sys
from pathlib import Path


def test_the_classifier_learns(opencl_device):
    script = Path(__file__).parents[1] / "examples" / "classifier.py"
    command = [sys.executable, script, f"--device={opencl_device.index}"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.startswith(str(opencl_device))
    assert float(re.search(r"held-out accuracy: ([\d.]+)%", printed)[1]) > 95
