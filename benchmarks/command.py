"""Times the `softmax` command beside NumPy's import, and its reading and writing of text."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .measure import Figures, Setup, logits, print_row

STARTS, RUNS = 21, 3
COUNTS = 10**6, 10**7
LABELLED = "labelled CSV, 10 columns"

# The columns, the form of a line, and the flags.
LAYOUTS = {
    "a column": (1, "%.18e", "-p 3"),
    "CSV, 2 columns": (2, "%.6f,%.6f", "--rows -p 3"),
    "CSV, 1,000 columns": (1000, ",".join(["%.6f"] * 1000), "--rows -p 3"),
    "the same, every digit": (1000, ",".join(["%.6f"] * 1000), "--rows"),
    LABELLED: (10, 'cat.jpg,"Lee, Ann"' + ",%.6f" * 10, "--rows -p 3 --format csv"),
}

_COMMAND = [sys.executable, "-m", "clsoftmax"]
_NUMPY = """
import sys, numpy as np
source, target, labels, columns, form = sys.argv[1:]
used = range(int(labels), int(labels) + int(columns))
x = np.loadtxt(source, delimiter=",", quotechar='"', usecols=used, skiprows=min(int(labels), 1))
np.savetxt(target, x, form)
"""
# A process's peak memory starts from its parent's, so a small one stands between.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure_command(setup: Setup) -> Figures:
    print()
    print_row("the command", "seconds", "NumPy's", "MB")
    starts = [*_COMMAND, "1", "2", "3"], [sys.executable, "-c", "import numpy"]
    figures = {"softmax 1 2 3": _compared("softmax 1 2 3", *starts, STARTS)}
    counts = [int(count) for count in setup.only or COUNTS]
    with TemporaryDirectory() as folder:
        source, target = (str(Path(folder, name)) for name in ("in.txt", "out.txt"))
        for layout, (columns, line, flags) in LAYOUTS.items():
            labels, form = 2 * (layout == LABELLED), "%.3f" if "-p" in flags else "%.17g"
            header = "file,owner," + ",".join("abcdefghij") if labels else ""
            ours = [*_COMMAND, "-i", source, "-o", target, *flags.split()]
            numpys = [sys.executable, "-c", _NUMPY, source, target, f"{labels}", f"{columns}", form]
            for count in counts:
                x = logits((count // columns, columns), float)
                np.savetxt(source, x, line, header=header, comments="")
                name = f"{count}, {layout}"
                figures[name] = _compared(name, ours, numpys, RUNS)
    return figures


def _compared(name: str, ours: list[str], numpys: list[str], runs: int) -> Figures:
    times = [(_seconds(ours), _seconds(numpys)) for _ in range(runs)]
    seconds, numpy_seconds = map(statistics.median, zip(*times, strict=True))
    peak = int(subprocess.check_output([sys.executable, "-c", _PEAK, *ours]).split()[-1])
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print_row(name, f"{seconds:.3f}", f"{numpy_seconds:.3f}", f"{megabytes:.0f}")
    return {"seconds": seconds, "numpy_seconds": numpy_seconds, "megabytes": megabytes}


def _seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
