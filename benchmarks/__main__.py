"""Prints suites of measurements for some devices, and saves their figures."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import clsoftmax as cs
from clsoftmax._backends.base import Adapter
from clsoftmax._runtime.devices import adapter_of

from .accuracy import measure_accuracy
from .command import measure_command
from .footprint import measure_footprint
from .head import measure_head
from .measure import Setup
from .peers import PEERS
from .shares import DTYPES, SUITES, measure_shares
from .statistics import measure_statistics
from .timings import TIMED_SUITES, measure_timings
from .training import measure_training

MEBIBYTES = {"gpu": 1024, "cpu": 256}
OTHER_SUITES = {
    "footprint": measure_footprint,
    "accuracy": measure_accuracy,
    "command": measure_command,
    "training": measure_training,
    "statistics": measure_statistics,
    "head": measure_head,
}


def main() -> int:
    options = _parse_arguments()
    devices = {f"{d.backend}{d.index}": d for d in map(cs.get_device, options.device)}
    if options.without_ptx:
        _forget_ptx(devices.values())
    kind = "cpu" if all(device.kind == "cpu" for device in devices.values()) else "gpu"
    peers = {name: PEERS[name].version for name in options.peers if PEERS[name].version}
    size = (options.mebibytes or MEBIBYTES[kind]) * 2**20
    setup = Setup(devices, list(peers), kind == "gpu", size, options.only)
    print(*devices.values(), sep="\n")

    suites = options.suites
    figures: dict[str, Any] = {
        "version": cs.__version__,
        "hardware": next(iter(devices.values())).name,
        "devices": {name: str(device) for name, device in devices.items()},
        "peers": peers,
        "timings": measure_timings(setup, [suite for suite in suites if suite in TIMED_SUITES]),
        **{name: measure(setup) for name, measure in OTHER_SUITES.items() if name in suites},
        "cells": measure_shares(setup, [s for s in suites if s in SUITES], options.dtypes),
    }
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(json.dumps(figures, indent=1))
    print(f"\nsaved to {options.output}")
    kinds = "cells", "timings", "training", "statistics", "head"
    checked = [each for kind in kinds for each in figures.get(kind, [])]
    return int(any(name not in PEERS for each in checked for name in each["wrong"]))


def _forget_ptx(devices: Iterable[cs.Device]) -> None:
    for device in devices:
        if device.backend != "opencl":
            raise SystemExit(f"--without-ptx needs OpenCL, and {device} has another backend")
        context = cast(Adapter, adapter_of(device)).own_queue().context
        context.target = context.target._replace(wave=1, ptx=0, group_registers=0)


def _parse_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--suites", nargs="+", choices=[*SUITES, *TIMED_SUITES, *OTHER_SUITES], default=["softmax"])
    add(
        "--only",
        nargs="+",
        help="the suite's shapes (1024, 32x65536), classes, contexts, activations, sizes or counts",
    )
    add("--device", nargs="+", default=[None], help="several must be the same hardware")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all that are installed")
    add("--dtypes", nargs="+", choices=DTYPES, default=["float32", "bfloat16"])
    add("--mebibytes", type=int, help=f"each array's size; default: {MEBIBYTES}")
    add("--without-ptx", action="store_true", help="give NVIDIA the kernels of other vendors")
    add("--output", type=Path, default=Path(__file__).parent / "results" / "latest.json")
    return parser.parse_args()


if __name__ == "__main__":
    sys.exit(main())
