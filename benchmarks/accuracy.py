"""The worst relative error in float32, beside PyTorch's and SciPy's on the same input."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import clsoftmax as cs

from .measure import Figures, Setup, logits, print_row

VALUES = 2**22
FLOAT32 = np.finfo(np.float32)

Function = Callable[..., Any]


class Case(NamedTuple):
    name: str
    x: Any
    exact: Function  # In float64, in a form that does not cancel.
    ours: Function
    torch: Callable[[Any, Any], Any]  # Each peer is given its module and the input.
    scipy: Callable[[Any, Any], Any] | None = None


def measure_accuracy(setup: Setup) -> Figures:
    peers = [name for name in ("torch", "scipy") if name in setup.peers]
    print("\nthe worst relative error, in units of 2^-23")
    print_row("case", *setup.devices, *peers)
    figures = {}
    for case in (*_row_cases(), *_activation_cases()):
        results = {name: case.ours(case.x, device=each) for name, each in setup.devices.items()}
        results |= {peer: _peers_result(peer, case, setup.gpu) for peer in peers}
        exact = case.exact(case.x.astype(np.float64))
        errors = {name: y if y is None else _worst_error(y, exact) for name, y in results.items()}
        print_row(case.name, *("-" if e is None else f"{e:.3g}" for e in errors.values()))
        figures[case.name] = errors
    return figures


def _peers_result(peer: str, case: Case, gpu: bool) -> Any:
    if peer == "scipy":
        from scipy import special

        return case.scipy and case.scipy(special, case.x)
    import torch

    x = torch.from_numpy(case.x).to("cuda" if gpu else "cpu")
    return case.torch(torch.nn.functional, x).cpu().numpy()


def _worst_error(result: Any, exact: Any) -> float:
    normal = np.abs(exact) >= FLOAT32.tiny
    return float(np.abs(result[normal] / exact[normal] - 1).max() / FLOAT32.eps)


def _log_softmax(x: Any) -> Any:
    below = x - x.max(-1, keepdims=True)
    others = np.exp(np.sort(below)[:, :-1])
    return below - np.log1p(others.sum(-1, keepdims=True))


def _row_cases() -> Iterator[Case]:
    def softmax(name: str, x: Any, t: float = 1.0) -> Case:
        return Case(
            name,
            x,
            lambda x: np.exp(_log_softmax(x / t)),
            partial(cs.softmax, temperature=t),
            lambda f, x: f.softmax(x / t, -1),
            lambda s, x: s.softmax(x / t, -1),
        )

    def log_softmax(name: str, x: Any) -> Case:
        peers = (lambda f, x: f.log_softmax(x, -1)), (lambda s, x: s.log_softmax(x, -1))
        return Case(name, x, _log_softmax, cs.log_softmax, *peers)

    for length in 10, 1000, 50257, VALUES:
        yield softmax(f"softmax, {length}", logits((VALUES // length, length)))
    x = logits((VALUES // 1000, 1000))
    yield softmax("softmax, x + 100 at 0.7", x + 100, 0.7)
    yield log_softmax("log_softmax, 10", x.reshape(-1, 10))
    yield log_softmax("log_softmax, 1000", x)
    yield Case(
        "logsumexp, 1000",
        x,
        lambda x: x.max(-1) - _log_softmax(x).max(-1),
        cs.logsumexp,
        lambda _, x: x.logsumexp(-1),
        lambda s, x: s.logsumexp(x, -1),
    )
    confident, labels = x + np.float32(30) * (np.arange(1000) == 0), np.zeros(len(x), int)
    yield Case(
        "loss, 30 ahead",
        confident,
        lambda x: -_log_softmax(x)[:, 0],
        partial(cs.cross_entropy, target=labels, reduction="none"),
        lambda f, x: f.cross_entropy(x, x.new_tensor(labels).long(), reduction="none"),
    )


def _activation_cases() -> Iterator[Case]:
    def sigmoid(x: Any) -> Any:
        return 1 / (1 + np.exp(-x))

    def case(name: str, exact: Function, torch: Function, scipy: Function | None = None) -> Case:
        x = np.linspace(-10, 10, 2**20, dtype=np.float32)
        return Case(name, x, exact, partial(cs.activate, activation=name), torch, scipy)

    erfc = np.vectorize(math.erfc)
    yield case("sigmoid", sigmoid, lambda _, x: x.sigmoid(), lambda s, x: s.expit(x))
    yield case("tanh", np.tanh, lambda _, x: x.tanh())
    yield case("silu", lambda x: x * sigmoid(x), lambda f, x: f.silu(x))
    yield case("softplus", lambda x: np.logaddexp(x, 0), lambda f, x: f.softplus(x))
    yield case("mish", lambda x: x * np.tanh(np.logaddexp(x, 0)), lambda f, x: f.mish(x))
    yield case("gelu", lambda x: x * erfc(-x / math.sqrt(2)) / 2, lambda f, x: f.gelu(x))
    yield case(
        "gelu_tanh",
        lambda x: x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)),
        lambda f, x: f.gelu(x, approximate="tanh"),
    )
