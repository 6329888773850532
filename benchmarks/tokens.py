"""Drawing tokens and taking the top k, beside one read of the logits and PyTorch's usual routes."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import clsoftmax as cs

from .measure import Figures, Run, Setup, logits, median_seconds
from .peers import as_tensor

VOCABULARIES, BATCHES = (128256, 151936), (1, 16, 256, 1024)
ROUTED_TOKENS, EXPERTS = 16384, (64, 256)
SPREADS = {"peaked": 1, "flat": 1 / 30, "equal": 0}  # Times normal values with a deviation of 3.
CHECKED_ROWS = 16
STEPS_IN_GRAPH = 20  # A draw's cost depends on its luck.

FILTERS: list[dict[str, Any]] = [
    {},
    {"top_p": 0.9},
    {"top_k": 50, "top_p": 0.9},
    {"min_p": 0.05},
    {"top_p": 0.1},
    {"top_k": 5000, "top_p": 0.9},
]


class Case(NamedTuple):
    name: str
    shape: tuple[int, int]
    spread: float
    ours: Callable[..., Any]  # Both give indices.
    theirs: Callable[[Any], Any]
    draws: bool = False


def tokens(setup: Setup) -> Iterator[Figures]:
    """A choice is a part of a case's name. Cases of over an array's size are left out."""
    for case in _cases(VOCABULARIES[0]):
        if _is_chosen(setup, case):
            yield _measured(setup, case)


def token_graphs(setup: Setup) -> Iterator[Figures]:
    """The same in CUDA graphs, as engines run them, where the host's time does not count."""
    for dtype, vocabulary in product(("float32", "bfloat16"), VOCABULARIES):
        for case in _cases(vocabulary):
            case = case._replace(name=f"{case.name}, {dtype}, {vocabulary}")
            if _is_chosen(setup, case):
                yield _measured_in_graphs(setup, case, dtype)


def _is_chosen(setup: Setup, case: Case) -> bool:
    fits = 4 * case.shape[0] * case.shape[1] <= setup.size
    return fits and any(part in case.name for part in setup.only or [""])


def _cases(vocabulary: int) -> Iterator[Case]:
    for (kind, spread), filters, rows in product(SPREADS.items(), FILTERS, BATCHES):
        if kind == "peaked" or rows == 256:
            named = " ".join(f"{name} {value}" for name, value in filters.items()) or "no filter"
            ours = partial(cs.sample, **filters, seed=0, step=0)
            theirs = partial(_drawn_by_torch, **filters)
            yield Case(f"{rows} {kind}, {named}", (rows, vocabulary), spread, ours, theirs, True)
    for rows in BATCHES:
        yield _top_k((rows, vocabulary), 50, "log_softmax")
    for experts in EXPERTS:
        yield _top_k((ROUTED_TOKENS, experts), 8, "softmax")


def _top_k(shape: tuple[int, int], k: int, values: Any) -> Case:
    def ours(x: Any, **where: Any) -> Any:
        return cs.top_k(x, k, values=values, **where).indices

    def theirs(x: Any) -> Any:
        return getattr(x, values)(-1).topk(k).indices

    return Case(f"{shape[0]} rows, top {k} of {shape[1]}", shape, 1, ours, theirs)


def _drawn_by_torch(x: Any, top_k: int = 0, top_p: float = 0, min_p: float = 0) -> Any:
    """As serving engines draw, with no wait for the device."""
    columns = None
    if top_k or top_p:
        x, columns = x.topk(top_k) if top_k else x.sort(descending=True)
    p = x.softmax(-1)
    if top_p:
        p *= p.cumsum(-1) - p < top_p
    if min_p:
        p *= p >= min_p * p.amax(-1, keepdim=True)
    winner = (p / p.new_empty(p.shape).exponential_()).argmax(-1, keepdim=True)
    return winner if columns is None else columns.gather(-1, winner)


def _measured(setup: Setup, case: Case) -> Figures:
    x, runs, wrong = logits(case.shape) * np.float32(case.spread), {}, []
    expected = case.ours(x[:CHECKED_ROWS], device="numpy")
    for name, device in setup.devices.items():
        placed = cs.to_device(x, device)
        runs[name] = Run(partial(case.ours, placed, device=device), cs.synchronize)
        runs[f"{name} read"] = Run(partial(cs.logsumexp, placed, device=device), cs.synchronize)
        if not np.array_equal(cs.to_numpy(runs[name].call())[:CHECKED_ROWS], expected):
            wrong.append(name)
    if "torch" in setup.peers:
        import torch

        wait = torch.cuda.synchronize if setup.gpu else torch.cpu.synchronize
        runs["torch"] = Run(partial(case.theirs, as_tensor(x, setup.gpu)), wait)
    return {"name": case.name, "seconds": median_seconds(runs), "wrong": wrong}


def _measured_in_graphs(setup: Setup, case: Case, dtype: str) -> Figures:
    import torch

    torch.manual_seed(0)
    x = (3 * case.spread * torch.randn(case.shape, device="cuda")).to(getattr(torch, dtype))
    steps = [{"step": step} if case.draws else {} for step in range(STEPS_IN_GRAPH)]
    calls: dict[str, list[Any]] = {
        "ours": [partial(case.ours, x, **step) for step in steps],
        "read": [partial(cs.logsumexp, x)] * STEPS_IN_GRAPH,
    }
    if "torch" in setup.peers:
        calls["torch"] = [partial(case.theirs, x)] * (
            1 if len(x) in BATCHES[2:] else STEPS_IN_GRAPH
        )
    runs = {
        name: Run(_captured(each).replay, torch.cuda.synchronize) for name, each in calls.items()
    }
    seconds = {name: time / len(calls[name]) for name, time in median_seconds(runs).items()}
    expected = case.ours(x[:CHECKED_ROWS].cpu(), device="numpy")
    agrees = torch.equal(case.ours(x)[:CHECKED_ROWS].cpu(), expected)
    return {"name": case.name, "seconds": seconds, "wrong": [] if agrees else ["ours"]}


def _captured(calls: list[Any]) -> Any:
    import torch

    calls[0]()  # It may compile.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for call in calls:
            call()
    return graph
