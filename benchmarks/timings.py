"""Measures calls whose time is not a kernel's: small ones, first ones and those from NumPy."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import clsoftmax as cs
from clsoftmax._runtime.devices import spelling_of

from .calls import calls, new_lengths
from .cells import Cell, softmax_of
from .drop_in import scipy
from .measure import Figures, Run, Setup, allocating, logits, median_seconds, print_row, wrong_runs
from .peers import as_tensor
from .programs import programs
from .tokens import token_graphs, tokens

FIRST_LENGTHS = 1024, 131072
HOST_ROW_LENGTH = 1024

_CACHE_VARIABLES = "XDG_CACHE_HOME", "CUDA_CACHE_PATH", "POCL_CACHE_DIR"
_FIRST_CALL = """
import sys, time, numpy as np, clsoftmax as cs
device, length = sys.argv[1], int(sys.argv[2])
x = cs.to_device(np.ones((64, length), np.float32), device)
start = time.perf_counter()
cs.softmax(x)
cs.synchronize(device)
print(time.perf_counter() - start)
"""


def measure_timings(setup: Setup, suites: list[str]) -> list[Figures]:
    timings = []
    for suite in suites:
        for number, figures in enumerate(TIMED_SUITES[suite](setup)):
            if number == 0:
                names = [*figures["seconds"]]
                print()
                print_row(f"{suite}, in us", *names)
            print_row(figures["name"], *(_time_text(figures, name) for name in names))
            timings.append({"suite": suite, **figures})
    return timings


def _time_text(figures: Figures, name: str) -> str:
    if name in figures["wrong"]:
        return "wrong"
    return f"{figures['seconds'][name] * 1e6:.1f}" if name in figures["seconds"] else "-"


def host(setup: Setup) -> Iterator[Figures]:
    """From a NumPy array to a new one. `default` names no device."""
    values = logits(setup.size // 4)
    for count in 3, *(4**power for power in range(2, (values.size.bit_length() + 1) // 2)):
        x = values[:count].reshape(-1, min(count, HOST_ROW_LENGTH))
        computes = {"default": partial(cs.softmax, x)}
        computes |= {name: partial(cs.softmax, x, device=d) for name, d in setup.devices.items()}
        if "torch" in setup.peers:
            computes["torch"] = partial(_through_torch, x, setup.gpu)
        if "scipy" in setup.peers:
            from scipy.special import softmax

            computes["scipy"] = partial(softmax, x, 1)
        runs = {name: allocating(compute) for name, compute in computes.items()}
        yield _timed(setup, softmax_of(x.shape), x, runs)


def first(setup: Setup) -> Iterator[Figures]:
    """The first call of a process that has its context, with empty caches and then with those."""
    for length in FIRST_LENGTHS:
        seconds: dict[str, dict[str, float]] = {"cold": {}, "warm": {}}
        for name, device in setup.devices.items():
            command = [sys.executable, "-c", _FIRST_CALL, spelling_of(device), str(length)]
            with TemporaryDirectory() as caches:
                variables = os.environ | dict.fromkeys(_CACHE_VARIABLES, caches)
                for times in seconds.values():
                    times[name] = float(subprocess.check_output(command, env=variables))
        for state, times in seconds.items():
            yield {"name": f"{length}, {state}", "seconds": times, "wrong": []}


def _timed(setup: Setup, cell: Cell, x: Any, runs: dict[str, Run]) -> Figures:
    seconds = median_seconds(runs)
    wrong = wrong_runs(runs, setup.peers, cell, [x.ravel()])
    return {"name": cell.name, "seconds": seconds, "wrong": wrong}


def _through_torch(x: Any, gpu: bool) -> Any:
    return as_tensor(x, gpu).softmax(1).cpu().numpy()


TIMED_SUITES = {
    suite.__name__: suite
    for suite in (calls, new_lengths, programs, tokens, token_graphs, host, scipy, first)
}
