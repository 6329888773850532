"""Prints suites of measurements for some devices, and saves their figures."""

import json
import statistics
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

import clsoftmax as cs

from .cells import SUITES, Cell
from .measure import median_seconds, wrong_runs
from .ours import Workspace, part
from .peers import PEERS

DTYPES = {"float32": np.float32, "bfloat16": ml_dtypes.bfloat16}

# A GPU's calls are queued together, so that its start and the final wait count for little.
CALLS_PER_ROUND = {"gpu": 30, "cpu": 1}
MEBIBYTES = {"gpu": 1024, "cpu": 256}


def main() -> int:
    options = _parse_arguments()
    devices = {f"{d.backend}{d.index}": d for d in map(cs.get_device, options.device)}
    kind = "cpu" if all(device.kind == "cpu" for device in devices.values()) else "gpu"
    size = options.mebibytes or MEBIBYTES[kind]
    peers = {name: PEERS[name].version for name in options.peers if PEERS[name].version}
    names = [*devices, *peers]

    print(*devices.values(), f"{', '.join(options.suites)} of {size} MiB, in % of copy\n", sep="\n")
    _print_row("cell", "dtype", "copy GB/s", *names)
    cells = []
    for dtype in options.dtypes:
        inputs = _inputs(np.dtype(DTYPES[dtype]), size * 2**20)
        spaces = {name: Workspace(device, inputs) for name, device in devices.items()}
        for suite in options.suites:
            for cell in SUITES[suite](inputs[0].size, options.only):
                figures = {"suite": suite, **_measure(cell, inputs, spaces, list(peers), kind)}
                shares = [_share_text(figures, name) for name in names]
                _print_row(cell.name, dtype, f"{figures['copy_rate'] / 1e9:.0f}", *shares)
                cells.append(figures)
    for suite in options.suites:
        own = [cell for cell in cells if cell["suite"] == suite]
        _print_row(suite, "geomean", "", *(_mean_text(own, name) for name in names))

    described = {name: str(device) for name, device in devices.items()}
    figures = {"version": cs.__version__, "devices": described, "peers": peers, "cells": cells}
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(json.dumps(figures, indent=1))
    print(f"\nsaved to {options.output}")
    return int(any(name in devices for cell in cells for name in cell["wrong"]))


def _parse_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--suites", nargs="+", choices=SUITES, default=["softmax"])
    add(
        "--only",
        nargs="+",
        help="the suite's shapes (1024, 32x65536), activations or segment sizes",
    )
    add("--device", nargs="+", default=[None], help="several must be the same hardware")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all that are installed")
    add("--dtypes", nargs="+", choices=DTYPES, default=DTYPES)
    add("--mebibytes", type=int, help=f"each array's size; default: {MEBIBYTES}")
    add("--output", type=Path, default=Path(__file__).parent / "results" / "latest.json")
    return parser.parse_args()


def _inputs(dtype: np.dtype[Any], size: int) -> list[Any]:
    """Values, and gradients for them."""
    values = np.random.default_rng(0).standard_normal(size // dtype.itemsize, np.float32)
    values = (3 * values).astype(dtype)
    return [values, np.roll(values, 1)]


def _measure(
    cell: Cell, inputs: list[Any], spaces: dict[str, Workspace], peers: list[str], kind: str
) -> dict[str, Any]:
    runs = {}
    for name, space in spaces.items():
        runs[name], runs[f"copy {name}"] = space.run(cell), space.copy()
    for name in peers:
        try:
            x = part(inputs[0], 0, cell.shape)
            if cell.task and (run := PEERS[name].prepare(cell.task, x, kind == "gpu")):
                runs[name] = run
        except Exception as error:  # One library's failure must not cost the others' figures.
            print(f"{name} failed: {error!r:.200}", file=sys.stderr)

    seconds = median_seconds(runs, CALLS_PER_ROUND[kind])
    return {
        "name": cell.name,
        "dtype": inputs[0].dtype.name,
        "shape": cell.shape,
        "bytes": cell.bytes_moved(inputs[0].itemsize),
        "copy_rate": 2 * inputs[0].nbytes / min(seconds.pop(f"copy {name}") for name in spaces),
        "seconds": seconds,
        "wrong": wrong_runs(runs, peers, cell, inputs),
    }


def _share(cell: dict[str, Any], name: str) -> float | None:
    counts = name in cell["seconds"] and name not in cell["wrong"]
    return 100 * cell["bytes"] / cell["seconds"][name] / cell["copy_rate"] if counts else None


def _share_text(cell: dict[str, Any], name: str) -> str:
    share = _share(cell, name)
    return f"{share:.0f}" if share else "wrong" if name in cell["wrong"] else "-"


def _mean_text(cells: list[dict[str, Any]], name: str) -> str:
    """Only a full column has a mean that can be compared."""
    shares = [share for cell in cells if (share := _share(cell, name))]
    return f"{statistics.geometric_mean(shares):.0f}" if len(shares) == len(cells) else "-"


def _print_row(first: str, *texts: str) -> None:
    print(f"{first:<24}", *(f"{text:>11}" for text in texts), flush=True)


if __name__ == "__main__":
    sys.exit(main())
