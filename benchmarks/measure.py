"""Times the contenders for one cell in turns, and checks what they computed."""

import math
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import clsoftmax as cs

from .cells import Cell

ROUNDS = 7
ROUNDS_OF_SLOW_CALLS = 3
SLOW_SECONDS = 0.2
ROUND_SECONDS = 0.02  # Calls are queued together, so that the final wait counts for little.

# The tests hold the tight bounds.
RELATIVE_ERRORS = {"float64": 1e-10, "float32": 1e-4, "bfloat16": 2**-7}
CANCELLED = 1e-6  # Of the largest result: what is allowed besides, where terms may cancel.
PEERS_LEEWAY = 16  # JAX computes in bfloat16.

Figures = dict[str, Any]


class Setup(NamedTuple):
    devices: dict[str, cs.Device]
    peers: list[str]
    gpu: bool
    size: int  # Of each array, in bytes.
    only: list[str] | None


class Run(NamedTuple):
    """A contender that is ready for one cell.

    `fetch` gives the part of its latest result that starts at a flat index and has a shape.
    """

    call: Callable[[], object]
    wait: Callable[[], object] = lambda: None
    fetch: Callable[[int, tuple[int, ...]], Any] | None = None


def allocating(
    compute: Callable[[], Any],
    wait: Callable[[Any], object] = lambda _: None,
    to_host: Callable[[Any], Any] = np.asarray,
) -> Run:
    """For a contender that returns a new array."""
    latest = [None]

    def call() -> None:
        latest[0] = compute()

    def fetch(start: int, shape: tuple[int, ...]) -> Any:
        return to_host(rows_of(latest[0], start, shape))

    return Run(call, lambda: wait(latest[0]), fetch)


def rows_of(array: Any, start: int, shape: tuple[int, ...]) -> Any:
    first = start // math.prod(shape[1:])
    return array[first : first + shape[0]]


def logits(shape: int | tuple[int, ...], dtype: Any = np.float32) -> Any:
    return (3 * np.random.default_rng(0).standard_normal(shape, np.float32)).astype(dtype)


def median_seconds(runs: dict[str, Run]) -> dict[str, float]:
    """Taking turns spreads any drift in the machine's speed over all contenders."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for run in runs.values():
        _seconds_per_call(run, 1)  # It may compile.
    for number in range(ROUNDS):
        for name, run in runs.items():
            if number >= ROUNDS_OF_SLOW_CALLS and min(times[name]) > SLOW_SECONDS:
                continue
            warm_up = _seconds_per_call(run, 1)
            calls = math.ceil(ROUND_SECONDS / min([warm_up, *times[name]]))
            times[name].append(warm_up if warm_up > SLOW_SECONDS else _seconds_per_call(run, calls))
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def _seconds_per_call(run: Run, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        run.call()
    run.wait()
    return (time.perf_counter() - start) / calls


def wrong_runs(runs: dict[str, Run], peers: list[str], cell: Cell, inputs: list[Any]) -> list[str]:
    """Compares samples of each result with NumPy's in float64."""
    wrong = set()
    for start, sample in cell.samples():
        operands = sample.operands(inputs, start, _in_float64)
        operands += sample.integers
        expected = np.full(sample.out_shape, np.nan)
        sample.compute(*operands, out=expected, device="numpy")
        judged = cell.judged(*operands) if cell.judged else True
        expected = np.where(judged, expected, 0)

        sizes = np.where(np.isfinite(expected), np.abs(expected), 0)  # A sum may be exactly 0.
        allowed = RELATIVE_ERRORS[inputs[0].dtype.name] * sizes
        if cell.task != "softmax":
            allowed += CANCELLED * sizes.max()
        for name, run in runs.items():
            if run.fetch:
                result = np.asarray(
                    run.fetch(sample.out_start(start), sample.out_shape), np.float64
                )
                bounds = allowed * (PEERS_LEEWAY if name in peers else 1)
                if name in peers and cell.in_torch:  # Its steps round, and their errors cancel.
                    bounds += RELATIVE_ERRORS[inputs[0].dtype.name] * sizes.max()
                if not _agree(np.where(judged, result, 0), expected, bounds):
                    wrong.add(name)
    return sorted(wrong)


def print_row(first: str, *texts: str) -> None:
    print(f"{first:<45}", *(f"{text:>11}" for text in texts), flush=True)


def _in_float64(flat: Any, start: int, shape: tuple[int, ...]) -> Any:
    return flat[start : start + math.prod(shape)].astype(np.float64).reshape(shape)


def _agree(result: Any, expected: Any, bounds: Any) -> bool:
    finite = np.isfinite(expected)
    close = (np.abs(result[finite] - expected[finite]) <= bounds[finite]).all()
    return bool(close) and np.array_equal(result[~finite], expected[~finite], equal_nan=True)
