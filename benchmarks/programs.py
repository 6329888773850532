"""Calls as programs make them: in a plain loop, by the clock, with a new result each time."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import clsoftmax as cs

from .measure import PEERS_LEEWAY, RELATIVE_ERRORS, Figures, Run, Setup, median_seconds

LONGEST_SEGMENT = 29


class Case(NamedTuple):
    task: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    axis: int = -1
    autograd: bool = False  # Then a call is a forward and a backward pass.

    def __str__(self) -> str:
        axis = f", axis {self.axis}" * (self.axis != -1)
        shape, dtype = "x".join(map(str, self.shape)), f", {self.dtype}" * (self.dtype != "float32")
        return f"{'autograd ' * self.autograd}{self.task} {shape}{axis}{dtype}"


CASES = [
    Case("softmax", (256, 1000)),
    Case("softmax", (4096, 64)),
    Case("gelu", (8, 128, 3072), "bfloat16"),
    Case("softmax", (1, 128256)),
    Case("softmax", (16, 151936)),
    Case("softmax", (128, 201088), "bfloat16"),
    Case("softmax", (64, 12, 197, 197), "bfloat16"),
    Case("softmax", (2048, 3, 49, 49), "bfloat16"),
    Case("biased", (2048, 3, 49, 49), "bfloat16"),
    Case("padded", (32, 12, 384, 384), "bfloat16"),
    Case("softmax", (8, 19, 512, 1024), axis=1),
    Case("softmax", (16, 150, 129, 129), axis=1),
    Case("softmax", (32, 1000, 49), axis=1),
    Case("softmax", (4, 192, 136, 240), axis=1),
    Case("softmax", (64, 4096, 256), axis=1),
    Case("softmax", (16384, 16384), axis=0),
    Case("softmax", (2**26,)),
    Case("softmax", (100000, 500), "float64"),
    Case("logsumexp", (2**22, 8), "float64"),
    Case("logsumexp", (8192, 8192), "float64", axis=0),
    Case("segments", (2_500_000, 8), axis=0),
    Case("softmax", (256, 1000), autograd=True),
    Case("softmax", (32, 12, 384, 384), "bfloat16", autograd=True),
    Case("silu", (8, 512, 3072), "bfloat16", autograd=True),
    Case("loss", (256, 1000), autograd=True),
    Case("loss", (2**20, 10), autograd=True),
    Case("loss", (8, 19, 512, 1024), axis=1, autograd=True),
    Case("loss", (4096, 32000), "bfloat16", autograd=True),
    Case("loss", (4096, 151936), "bfloat16", autograd=True),
]


def programs(setup: Setup) -> Iterator[Figures]:
    """A choice is a part of a case's name. Cases of over twice an array's size are left out."""
    import torch

    for case in CASES:
        size = math.prod(case.shape) * getattr(torch, case.dtype).itemsize
        if size <= 2 * setup.size and any(part in str(case) for part in setup.only or [""]):
            yield _measured(setup, case)


def _measured(setup: Setup, case: Case) -> Figures:
    import torch

    import clsoftmax.torch as cst

    torch.manual_seed(0)
    torch.compiler.reset()  # Or it would give up compiling after a few shapes.
    x = 3 * torch.randn(case.shape, device="cuda" if setup.gpu else "cpu")
    x = x.to(getattr(torch, case.dtype))
    operands, eager = _task(case, x)
    ours = _ours(case, cst if case.autograd else cs)

    computes: dict[str, Any] = {}
    for name, device in setup.devices.items() if not case.autograd else ():
        placed = {key: cs.to_device(cs.to_numpy(a), device) for key, a in operands.items()}
        computes[name] = partial(ours, cs.to_device(cs.to_numpy(x), device), **placed)
    where = {} if setup.gpu else {"device": next(iter(setup.devices.values()))}
    on_tensors: dict[str, Any] = {"on tensors": partial(ours, **operands, **where), "torch": eager}
    on_tensors["compile"] = torch.compile(eager, dynamic=False)
    for name in ["on tensors", *(peer for peer in ("torch", "compile") if peer in setup.peers)]:
        computes[name] = _step(case, on_tensors[name], x)

    wait = cs.synchronize  # On CUDA, that waits for PyTorch's work too.
    seconds = median_seconds({name: Run(compute, wait) for name, compute in computes.items()})
    expected = _step(case, eager, x.double())()
    allowed = RELATIVE_ERRORS[case.dtype] * (expected.abs() + expected.abs().max())
    wrong = []
    for name, compute in computes.items():
        result = compute()
        if not isinstance(result, torch.Tensor):
            result = torch.as_tensor(
                cs.to_numpy(result).astype(case.dtype.replace("bfloat16", "f"))
            )
        error = (result.to(expected) - expected).abs()
        if not (error <= allowed * (PEERS_LEEWAY if name in setup.peers else 1)).all():
            wrong.append(name)
    return {"name": str(case), "seconds": seconds, "wrong": wrong}


def _step(case: Case, function: Callable[[Any], Any], x: Any) -> Callable[[], Any]:
    """With autograd, it gives the gradient."""
    import torch

    if not case.autograd:
        return partial(function, x)
    leaf = x.detach().requires_grad_()
    dy = None if case.task == "loss" else x.flip(-1)
    return lambda: torch.autograd.grad(function(leaf), leaf, dy)[0]


def _ours(case: Case, library: Any) -> Callable[..., Any]:
    if case.task in ("gelu", "silu"):
        return partial(library.activate, activation=case.task)
    names = {"logsumexp": "logsumexp", "segments": "segment_softmax", "loss": "cross_entropy"}
    return partial(getattr(library, names.get(case.task, "softmax")), axis=case.axis)


def _task(case: Case, x: Any) -> tuple[dict[str, Any], Callable[[Any], Any]]:
    """Our operands besides `x`, and what a PyTorch user writes for the same."""
    import torch
    from torch.nn import functional

    axis, rows = case.axis, len(x)
    if case.task == "biased":
        bias = x[0].clone()
        return {"bias": bias}, lambda t: (t + bias).softmax(-1)
    if case.task == "padded":
        keys = torch.arange(x.shape[-1], device=x.device)
        mask = keys < torch.randint(1, len(keys), (rows, 1, 1, 1), device=x.device)
        return {"mask": mask}, lambda t: t.masked_fill(~mask, -torch.inf).softmax(-1)
    if case.task == "loss":
        target = torch.randint(x.shape[1], (rows, *x.shape[2:]), device=x.device)
        return {"target": target}, lambda t: functional.cross_entropy(t, target)
    if case.task == "segments":
        ends = torch.randint(1, LONGEST_SEGMENT + 1, (rows,), device=x.device).cumsum(0)
        offsets = torch.cat([ends.new_zeros(1), ends[ends < rows], ends.new_full((1,), rows)])
        index = torch.repeat_interleave(offsets.diff())
        return {"offsets": offsets}, partial(_by_scattering, index=index, count=len(offsets) - 1)
    if case.task in ("gelu", "silu"):
        return {}, lambda t: getattr(functional, case.task)(t)
    return {}, partial(getattr(torch, case.task), dim=axis)


def _by_scattering(x: Any, index: Any, count: int) -> Any:
    """As libraries for graph networks take a softmax over segments."""
    blank = x.new_zeros(count, x.shape[1])
    maxima = blank.scatter_reduce(0, index[:, None].expand_as(x), x, "amax", include_self=False)
    weights = (x - maxima[index]).exp()
    return weights / blank.index_add(0, index, weights)[index]
