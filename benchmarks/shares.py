"""Measures cells as a share of the speed of a copy."""

import statistics
import sys
from typing import Any

import ml_dtypes
import numpy as np

from . import cells
from .cells import Cell
from .elementwise import elementwise
from .measure import Figures, Setup, logits, median_seconds, print_row, wrong_runs
from .ours import Workspace, part
from .peers import PEERS, formula_on_torch

DTYPES = {"float32": np.float32, "bfloat16": ml_dtypes.bfloat16, "float64": np.float64}
SUITES = {
    suite.__name__: suite
    for suite in (
        *(cells.softmax, cells.lengths, cells.axes, cells.family, cells.entropy, cells.relatives),
        *(cells.loss, cells.attention, cells.activations, cells.segments, elementwise),
        cells.coefficients,
    )
}


def measure_shares(setup: Setup, suites: list[str], dtypes: list[str]) -> list[Figures]:
    if not suites:
        return []
    names = [*setup.devices, *setup.peers]
    print(f"\n{', '.join(suites)} of {setup.size >> 20} MiB, in % of copy")
    print_row("cell", "dtype", "copy GB/s", *names)
    measured = []
    for dtype in dtypes:
        values = logits(setup.size // np.dtype(DTYPES[dtype]).itemsize, DTYPES[dtype])
        inputs = [values, np.roll(values, 1)]  # The second serves as gradients.
        spaces = {name: Workspace(device, inputs) for name, device in setup.devices.items()}
        for suite in suites:
            for cell in SUITES[suite](values.size, setup.only):
                figures = {"suite": suite, **_measure(setup, cell, inputs, spaces)}
                shares = [_share_text(figures, name) for name in names]
                print_row(cell.name, dtype, f"{figures['copy_rate'] / 1e9:.0f}", *shares)
                measured.append(figures)
    for suite in suites:
        own = [cell for cell in measured if cell["suite"] == suite]
        print_row(suite, "geomean", "", *(_mean_text(own, name) for name in names))
    return measured


def share(cell: Figures, name: str) -> float | None:
    counts = name in cell["seconds"] and name not in cell["wrong"]
    return 100 * cell["bytes"] / cell["seconds"][name] / cell["copy_rate"] if counts else None


def _measure(setup: Setup, cell: Cell, inputs: list[Any], spaces: dict[str, Workspace]) -> Figures:
    runs = {}
    for name, space in spaces.items():
        runs[name], runs[f"copy {name}"] = space.run(cell), space.copy()
    for name in setup.peers:
        try:
            x = part(inputs[0], 0, cell.shape)
            if cell.task and (run := PEERS[name].prepare(cell.task, x, setup.gpu)):
                runs[name] = run
            elif cell.in_torch and name in ("torch", "compile"):
                operands = cell.operands(inputs, 0, part)
                runs[name] = formula_on_torch(cell.in_torch, operands, setup.gpu, name == "compile")
        except Exception as error:  # One library's failure must not cost the others' figures.
            print(f"{name} failed: {error!r:.200}", file=sys.stderr)

    seconds = median_seconds(runs)
    return {
        "name": cell.name,
        "dtype": inputs[0].dtype.name,
        "shape": cell.shape,
        "bytes": cell.bytes_moved(inputs[0].itemsize),
        "copy_rate": 2 * inputs[0].nbytes / min(seconds.pop(f"copy {name}") for name in spaces),
        "seconds": seconds,
        "wrong": wrong_runs(runs, setup.peers, cell, inputs),
    }


def _share_text(cell: Figures, name: str) -> str:
    figure = share(cell, name)
    return f"{figure:.0f}" if figure else "wrong" if name in cell["wrong"] else "-"


def _mean_text(measured: list[Figures], name: str) -> str:
    """Only a full column has a mean that can be compared."""
    shares = [figure for cell in measured if (figure := share(cell, name))]
    return f"{statistics.geometric_mean(shares):.0f}" if len(shares) == len(measured) else "-"
