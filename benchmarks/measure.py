"""Times the contenders for one cell in turns, and checks what they computed."""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

ROUNDS = 7
CHECKED_ROWS = 16
RELATIVE_ERRORS = {"float32": 1e-4, "bfloat16": 2**-5}  # Loose enough for every peer.


class Run(NamedTuple):
    """A contender that is ready for one input. `rows` fetches those rows of its latest result."""

    call: Callable[[], object]
    wait: Callable[[], object] = lambda: None
    rows: Callable[[list[int]], Any] | None = None


def median_seconds(runs: dict[str, Run], calls_per_round: int) -> dict[str, float]:
    """Taking turns spreads any drift in the machine's speed over all contenders."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            run.call()
            run.wait()
            start = time.perf_counter()
            for _ in range(calls_per_round):
                run.call()
            run.wait()
            times[name].append((time.perf_counter() - start) / calls_per_round)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def is_right(fetch_rows: Callable[[list[int]], Any], x: Any) -> bool:
    """Compares evenly spaced rows, the first and last among them, with float64."""
    rows = np.linspace(0, len(x) - 1, CHECKED_ROWS).astype(int).tolist()
    weights = np.exp(x[rows].astype(np.float64))
    expected = weights / weights.sum(axis=1, keepdims=True)
    error = np.abs(np.asarray(fetch_rows(rows), np.float64) / expected - 1)
    return bool(error.max() <= RELATIVE_ERRORS[x.dtype.name])
