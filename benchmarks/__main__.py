"""Prints the grid for some devices, and saves its figures."""

import json
import math
import statistics
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

import clsoftmax as cs

from .measure import is_right, median_seconds
from .ours import softmax_and_copy
from .peers import PEERS

ROW_LENGTHS = [10, 16, 128, 1000, 1024, 4096, 32768, 50257, 131072, 151936, 262144]
SHAPES = [str(length) for length in ROW_LENGTHS] + ["32x65536"]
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

    print(*devices.values(), f"softmax over axis 1 of {size} MiB, in % of copy\n", sep="\n")
    _print_row("dtype", "shape", "copy GB/s", *names)
    cells = []
    for x in _inputs(options, size * 2**20):
        cell = _measure(x, devices, list(peers), kind)
        shares = [_share_text(cell, name) for name in names]
        shape = "x".join(map(str, x.shape[1:]))
        _print_row(x.dtype.name, shape, f"{2 * x.nbytes / cell['copy_seconds'] / 1e9:.0f}", *shares)
        cells.append(cell)
    _print_row("geomean", "", "", *(_mean_text(cells, name) for name in names))

    described = {name: str(device) for name, device in devices.items()}
    figures = {"version": cs.__version__, "devices": described, "peers": peers, "cells": cells}
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(json.dumps(figures, indent=1))
    print(f"\nsaved to {options.output}")
    return int(any(name in devices for cell in cells for name in cell["wrong"]))


def _parse_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--device", nargs="+", default=[None], help="several must be the same hardware")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all that are installed")
    add("--dtypes", nargs="+", choices=DTYPES, default=DTYPES)
    add("--shapes", nargs="+", default=SHAPES, help="what follows axis 0, as in 1024 or 32x65536")
    add("--mebibytes", type=int, help=f"the input's size; default: {MEBIBYTES}")
    add("--output", type=Path, default=Path(__file__).parent / "results" / "grid.json")
    return parser.parse_args()


def _inputs(options: Namespace, size: int) -> Iterator[Any]:
    for dtype in (np.dtype(DTYPES[name]) for name in options.dtypes):
        values = np.random.default_rng(0).standard_normal(size // dtype.itemsize, np.float32)
        values = (3 * values).astype(dtype)
        for text in options.shapes:
            shape = [int(extent) for extent in text.split("x")]
            yield values[: len(values) - len(values) % math.prod(shape)].reshape(-1, *shape)


def _measure(x: Any, devices: dict[str, cs.Device], peers: list[str], kind: str) -> dict[str, Any]:
    runs = {}
    for name, device in devices.items():
        runs[name], runs[f"copy {name}"] = softmax_and_copy(device, x)
    for name in peers:
        try:
            if run := PEERS[name].prepare(x, kind == "gpu"):
                runs[name] = run
        except Exception as error:  # One library's failure must not cost the others' figures.
            print(f"{name} failed: {error!r:.200}", file=sys.stderr)

    seconds = median_seconds(runs, CALLS_PER_ROUND[kind])
    return {
        "dtype": x.dtype.name,
        "shape": x.shape,
        "copy_seconds": min(seconds.pop(f"copy {name}") for name in devices),
        "seconds": seconds,
        "wrong": [name for name, run in runs.items() if run.rows and not is_right(run.rows, x)],
    }


def _share(cell: dict[str, Any], name: str) -> float | None:
    counts = name in cell["seconds"] and name not in cell["wrong"]
    return 100 * cell["copy_seconds"] / cell["seconds"][name] if counts else None


def _share_text(cell: dict[str, Any], name: str) -> str:
    share = _share(cell, name)
    return f"{share:.0f}" if share else "wrong" if name in cell["wrong"] else "-"


def _mean_text(cells: list[dict[str, Any]], name: str) -> str:
    """Only a full column has a mean that can be compared."""
    shares = [share for cell in cells if (share := _share(cell, name))]
    return f"{statistics.geometric_mean(shares):.0f}" if len(shares) == len(cells) else "-"


def _print_row(*texts: str) -> None:
    print(*(f"{text:>11}" for text in texts), flush=True)


if __name__ == "__main__":
    sys.exit(main())
