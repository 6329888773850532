"""Times the contenders for one cell in turns, and checks what they computed."""

import math
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .cells import Cell

ROUNDS = 7
RELATIVE_ERRORS = {"float32": 1e-4, "bfloat16": 2**-7}  # The tests hold the tight bounds.
CANCELLED = 1e-6  # Of the largest result: what is allowed besides, where terms may cancel.
PEERS_LEEWAY = 16  # JAX computes in bfloat16.


class Run(NamedTuple):
    """A contender that is ready for one cell.

    `fetch` gives the part of its latest result that starts at a flat index and has a shape.
    """

    call: Callable[[], object]
    wait: Callable[[], object] = lambda: None
    fetch: Callable[[int, tuple[int, ...]], Any] | None = None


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


def wrong_runs(runs: dict[str, Run], peers: list[str], cell: Cell, inputs: list[Any]) -> list[str]:
    """Compares samples of each result with NumPy's in float64."""
    wrong = set()
    for start, sample in cell.samples():
        size = math.prod(sample.shape)
        operands = [a[start : start + size].astype(np.float64) for a in inputs[: cell.inputs]]
        operands = [operand.reshape(sample.shape) for operand in operands]
        operands += [] if sample.offsets is None else [sample.offsets]
        expected = np.full(sample.shape, np.nan)
        sample.compute(*operands, out=expected, device="numpy")

        sizes = np.where(np.isfinite(expected), np.abs(expected), 0)  # A sum may be exactly 0.
        allowed = RELATIVE_ERRORS[inputs[0].dtype.name] * sizes
        if cell.task != "softmax":
            allowed += CANCELLED * sizes.max()
        for name, run in runs.items():
            if run.fetch:
                result = np.asarray(run.fetch(start, sample.shape), np.float64)
                bounds = allowed * (PEERS_LEEWAY if name in peers else 1)
                if not _agree(result, expected, bounds):
                    wrong.add(name)
    return sorted(wrong)


def _agree(result: Any, expected: Any, bounds: Any) -> bool:
    finite = np.isfinite(expected)
    close = (np.abs(result[finite] - expected[finite]) <= bounds[finite]).all()
    return bool(close) and np.array_equal(result[~finite], expected[~finite], equal_nan=True)
