"""Small calls on arrays that are on the device, each with a new result. Their time is Python's."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import count
from typing import Any

import numpy as np

import clsoftmax as cs
from clsoftmax._runtime.devices import spelling_of

from .measure import RELATIVE_ERRORS, ROUNDS, Figures, Run, Setup, logits, median_seconds
from .peers import as_tensor

ROWS, LENGTH, LONG_ROW = 32, 128, 131072
GROWING_LENGTHS = range(1, 2049)
_SEGMENTS = np.arange(0, LENGTH + 1, 8)
_LABELS = np.arange(ROWS)

Place = Callable[[Any], Any]

_ALL_LENGTHS = f"""
import sys, time, numpy as np
if sys.argv[1] == "torch":
    import torch
    place = lambda x: torch.from_numpy(x).to(sys.argv[2])
    softmax, wait = lambda x: torch.softmax(x, 1), lambda y: y.cpu()
else:
    import clsoftmax as cs
    place, softmax, wait = lambda x: cs.to_device(x, sys.argv[1]), cs.softmax, cs.to_numpy
arrays = [place(np.ones(({ROWS}, length), np.float32)) for length in {GROWING_LENGTHS}]
start = time.perf_counter()
for x in arrays:
    y = softmax(x)
wait(y)
print(time.perf_counter() - start)
"""


def calls(setup: Setup) -> Iterator[Figures]:
    places = _places(setup)
    small = logits((ROWS, LENGTH))
    cases: list[tuple[str, Any, Any]] = [
        (f"{ROWS} x {LENGTH}", small, _softmax),
        (f"1 x {LONG_ROW}", logits((1, LONG_ROW)), _softmax),
        ("a new temperature", small, _with_new_temperatures),
        ("segments", small, _segments),
        ("mean loss", small, _mean_loss),
        ("mean loss, host labels", small, partial(_mean_loss, labels_follow=False)),
    ]
    for name, x, call in cases:
        made = {who: call(who, place, place(x)) for who, place in places.items()}
        computes = {who: compute for who, compute in made.items() if compute}
        seconds = median_seconds({who: Run(each, cs.synchronize) for who, each in computes.items()})
        expected = call("numpy", np.asarray, x.astype(np.float64))()
        wrong = [who for who, compute in computes.items() if _differs(compute(), expected)]
        with cs.record() as launches:
            next(iter(computes.values()))()
        yield {"name": name, "seconds": seconds, "wrong": wrong, "launches": len(launches)}


def new_lengths(setup: Setup) -> Iterator[Figures]:
    """As a cache grows. Each round has another number of rows, so no shape comes twice."""
    places = _places(setup)
    times: dict[str, list[float]] = {who: [] for who in places}
    wrong = set()
    for rows in range(ROWS, ROWS + ROUNDS + 1):
        values = logits(rows * GROWING_LENGTHS[-1])
        hosts = [values[: rows * length].reshape(rows, length) for length in GROWING_LENGTHS]
        for who, place in places.items():
            computes = [_softmax(who, place, place(x)) for x in hosts]
            cs.synchronize()
            start = time.perf_counter()
            for compute in computes:
                y = compute()
            cs.synchronize()
            times[who].append((time.perf_counter() - start) / len(computes))
            if _differs(y, cs.softmax(hosts[-1].astype(np.float64), device="numpy")):
                wrong.add(who)
    seconds = {who: statistics.median(each[1:]) for who, each in times.items()}  # The first builds.
    yield {"name": "each call", "seconds": seconds, "wrong": sorted(wrong)}

    spellings = {who: spelling_of(device) for who, device in setup.devices.items()}
    spellings |= {"torch": "torch"} if "torch" in setup.peers else {}
    command = [sys.executable, "-c", _ALL_LENGTHS]
    seconds = {
        who: float(subprocess.check_output([*command, spelling, "cuda" if setup.gpu else "cpu"]))
        for who, spelling in spellings.items()
    }
    yield {"name": "all, in a new process", "seconds": seconds, "wrong": []}


def _places(setup: Setup) -> dict[str, Place]:
    """How each contender's arrays get to its device."""
    places: dict[str, Place] = {
        n: partial(cs.to_device, device=d) for n, d in setup.devices.items()
    }
    if "torch" in setup.peers:
        places |= dict.fromkeys(
            ["on tensors", "cs.torch", "torch"], partial(as_tensor, gpu=setup.gpu)
        )
    return places


def _library(who: str) -> Any:
    return import_module({"torch": "torch", "cs.torch": "clsoftmax.torch"}.get(who, "clsoftmax"))


def _softmax(who: str, _: Place, x: Any) -> Any:
    return partial(_library(who).softmax, x, 1)


def _with_new_temperatures(who: str, _: Place, x: Any) -> Any:
    """They are all different, and too close together for the check to tell apart."""
    temperatures = count(0.7, 1e-13)
    if who == "torch":
        return lambda: (x / next(temperatures)).softmax(1)
    softmax = _library(who).softmax
    return lambda: softmax(x, temperature=next(temperatures))


def _segments(who: str, place: Place, x: Any) -> Any:
    return None if who == "torch" else partial(_library(who).segment_softmax, x, place(_SEGMENTS))


def _mean_loss(who: str, place: Place, x: Any, labels_follow: bool = True) -> Any:
    if who != "torch":
        return partial(_library(who).cross_entropy, x, place(_LABELS) if labels_follow else _LABELS)
    torch = _library(who)
    if labels_follow:
        return partial(torch.nn.functional.cross_entropy, x, place(_LABELS))
    return lambda: torch.nn.functional.cross_entropy(x, torch.from_numpy(_LABELS).to(x.device))


def _differs(result: Any, expected: Any) -> bool:
    return not np.allclose(cs.to_numpy(result), expected, RELATIVE_ERRORS["float32"], 0)
