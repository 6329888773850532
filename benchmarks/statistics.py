"""What training computes from logits, beside a copy and PyTorch's usual code."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import clsoftmax as cs

from .measure import Figures, Run, Setup, logits, median_seconds, print_row
from .peers import as_tensor
from .shares import DTYPES

VOCABULARIES = (4096, 151936), (8192, 50257)
CONTEXT, WINDOW, CAP = 4096, 512, 30.0
CHECKED_ROWS = 4


class Case(NamedTuple):
    """Its functions take two arrays of logits, a token and a gradient for each row."""

    name: str
    passes: int  # How many arrays it reads or writes in full.
    ours: Callable[..., Any]
    theirs: Callable[..., Any]


def _logprobs(x: Any, tokens: Any) -> Any:
    log_p = x.float().log_softmax(-1)
    return log_p.gather(-1, tokens[:, None])[:, 0] - (log_p.exp() * log_p).sum(-1)


def _divergence(p: Any, q: Any) -> Any:
    log_p, log_q = p.float().log_softmax(-1), q.float().log_softmax(-1)
    return (log_p.exp() * (log_p - log_q)).sum(-1)


def _loss(x: Any, tokens: Any, cap: float | None) -> Any:
    x = CAP * (x.float() / cap).tanh() if cap else x.float()
    return -x.log_softmax(-1).gather(-1, tokens[:, None])[:, 0]


def _gradient(function: Callable[[Any], Any], x: Any, dy: Any) -> Any:
    import torch

    return torch.func.vjp(function, x)[1](dy)[0]


def _attention(x: Any, window: int = CONTEXT, softcap: float | None = None) -> Any:
    import torch

    kept = torch.ones(x.shape[-2:], dtype=torch.bool, device=x.device).tril().triu(1 - window)
    return (CAP * (x / softcap).tanh() if softcap else x).where(kept, -torch.inf).softmax(-1)


def _with_a_loss(name: str, cap: float | None) -> Case:
    options: dict[str, Any] = {"logit_softcap": cap, "reduction": "sum"}
    return Case(
        name,
        2,
        lambda x, y, t, dy, **on: cs.cross_entropy_with_grad(x, t, **options, **on)[1],
        lambda x, y, t, dy: _gradient(lambda x: _loss(x, t, cap), x, dy),
    )


def _with_attention(name: str, **options: Any) -> Case:
    return Case(
        name,
        2,
        lambda x, *_, **on: cs.softmax(x, causal=True, **options, **on),
        lambda x, *_: _attention(x, **options),
    )


OF_VOCABULARIES = [
    Case(
        "logprobs",
        1,
        lambda x, y, t, dy, **on: cs.token_logprobs(x, t, return_entropy=True, **on)[0],
        lambda x, y, t, dy: _logprobs(x, t),
    ),
    Case(
        "logprobs gradient",
        2,
        lambda x, y, t, dy, **on: cs.token_logprobs_backward(dy, x, t, dentropy=dy, **on),
        lambda x, y, t, dy: _gradient(lambda x: _logprobs(x, t), x, dy),
    ),
    Case(
        "divergence",
        2,
        lambda x, y, t, dy, **on: cs.kl_divergence(x, y, **on),
        lambda x, y, t, dy: _divergence(x, y),
    ),
    Case(
        "divergence gradient",
        3,
        lambda x, y, t, dy, **on: cs.kl_divergence_backward(dy, x, y, **on),
        lambda x, y, t, dy: _gradient(partial(_divergence, x), y, dy),
    ),
    _with_a_loss("loss", None),
    _with_a_loss("capped loss", CAP),
]
OF_ATTENTION = [
    _with_attention("causal"),
    _with_attention("capped causal", softcap=CAP),
    _with_attention("window", window=WINDOW),
]


def measure_statistics(setup: Setup) -> list[Figures]:
    """A choice is a word of a case's name. Rows are left out where they pass 1.2 arrays' size."""
    dtype = "bfloat16" if setup.gpu else "float32"
    print(f"\nstatistics of {dtype}, in % of copy")
    figures: list[Figures] = []
    for shape, cases in _shapes(int(1.2 * setup.size) // np.dtype(DTYPES[dtype]).itemsize):
        x, tokens = logits(shape, DTYPES[dtype]), np.arange(shape[0]) * 7919 % shape[-1]
        arrays = x, np.roll(x, 1), tokens, np.ones(shape[0], np.float32)
        for case in cases:
            if not setup.only or {*setup.only} & {*case.name.split()}:
                figures.append(each := _measured(setup, case, arrays))
                shares = each["shares"]
                if len(figures) == 1:
                    print_row("", *shares)
                texts = ["wrong" if n in each["wrong"] else f"{shares[n]:.0f}" for n in shares]
                print_row(each["name"], *texts)
    return figures


def _shapes(most_values: int) -> Iterator[tuple[tuple[int, ...], list[Case]]]:
    for rows, classes in VOCABULARIES:
        yield (max(min(rows, most_values // classes), 1), classes), OF_VOCABULARIES
    if matrices := most_values // CONTEXT**2:
        yield (matrices, CONTEXT, CONTEXT), OF_ATTENTION


def _measured(setup: Setup, case: Case, arrays: tuple[Any, ...]) -> Figures:
    rows = CHECKED_ROWS if arrays[0].ndim == 2 else 1
    expected = case.ours(*[each[:rows] for each in arrays], device="numpy").astype(np.float32)
    runs, wrong = {}, []
    for name, device in setup.devices.items():
        placed = [cs.to_device(each, device) for each in arrays]
        runs[name] = Run(partial(case.ours, *placed, device=device), cs.synchronize)
        copy = partial(cs.activate, placed[0], "linear", out=cs.to_device(arrays[0], device))
        runs[f"copy {name}"] = Run(copy, cs.synchronize)
        found = cs.to_numpy(runs[name].call())[:rows].astype(np.float32)
        if not np.allclose(found, expected, rtol=2**-6, atol=1e-6 * np.abs(expected).max()):
            wrong.append(name)
    runs |= _peers(setup, case, arrays)
    seconds = median_seconds(runs)
    copy_seconds = min(time for name, time in seconds.items() if name.startswith("copy"))
    contenders = [name for name in seconds if not name.startswith("copy")]
    shares = {name: 50 * case.passes * copy_seconds / seconds[name] for name in contenders}
    name = f"{case.name}, {' x '.join(map(str, arrays[0].shape))}"
    return {"name": name, "seconds": seconds, "shares": shares, "wrong": wrong}


def _peers(setup: Setup, case: Case, arrays: tuple[Any, ...]) -> dict[str, Run]:
    if not (names := [name for name in ("torch", "compile") if name in setup.peers]):
        return {}
    import torch

    torch.compiler.reset()
    tensors = [as_tensor(each, setup.gpu) for each in arrays]
    functions = {"torch": case.theirs, "compile": torch.compile(case.theirs, dynamic=False)}
    wait = torch.cuda.synchronize if setup.gpu else torch.cpu.synchronize
    copy = Run(partial(torch.empty_like(tensors[0]).copy_, tensors[0]), wait)
    return {"copy torch": copy} | {n: Run(partial(functions[n], *tensors), wait) for n in names}
