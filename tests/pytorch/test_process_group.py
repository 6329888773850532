"""Classes that are shared out over processes. `support/ranks.py` has the checks."""

import os
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

import pytest
from engines import OPENCL

SCRIPT = Path(__file__).parents[1] / "support" / "ranks.py"


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_three_unequal_ranks_give_the_results_of_one(tmp_path):
    device = next((str(each.index) for each in OPENCL if each.limits.float64), "numpy")
    arguments = (tmp_path / "meeting").as_uri(), device
    options = {"env": os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, "stdout": PIPE, "stderr": STDOUT}
    ranks = [Popen([sys.executable, SCRIPT, str(i), *arguments], **options) for i in range(3)]
    printed = [rank.communicate()[0].decode() for rank in ranks]
    assert all(each.endswith("agrees\n") for each in printed), "\n".join(printed)
