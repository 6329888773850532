"""A small transformer's whole training step, with our softmax, activation and loss or PyTorch's."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, cycle
from typing import Any, NamedTuple

import numpy as np

from .measure import Figures, Run, Setup, median_seconds, print_row

CURVE_STEPS = 30
CURVE_TOLERANCE = {"float32": 1e-3, "bfloat16": 1e-2}  # Of the loss, beside eager PyTorch's.


class Size(NamedTuple):
    layers: int
    width: int
    heads: int
    context: int
    batch: int
    vocabulary: int

    def __str__(self) -> str:
        return f"{self.layers}x{self.width}, {self.batch}x{self.context} of {self.vocabulary}"


SIZES = [
    Size(2, 32, 2, 32, 4, 256),
    Size(2, 128, 4, 128, 8, 4096),
    Size(6, 384, 6, 512, 16, 32000),
    Size(12, 768, 12, 1024, 4, 50257),
]


class Parts(NamedTuple):
    softmax: Callable[[Any, float], Any]  # It is causal, and takes the scores and their divisor.
    gelu: Callable[[Any], Any]
    loss: Callable[[Any, Any], Any]


def measure_training(setup: Setup) -> list[Figures]:
    """A choice is a part of a size's name. Sizes whose logits pass an array's size are left out."""
    dtype = "bfloat16" if setup.gpu else "float32"  # The first is under autocast.
    figures = []
    for size in SIZES:
        fits = 4 * size.batch * size.context * size.vocabulary <= setup.size
        if fits and any(part in str(size) for part in setup.only or [""]):
            figures.append(each := _measured(setup, size, dtype))
            print()
            print_row(f"training {size}, {dtype}", "ms", "peak MiB", "first loss", "last loss")
            for name, seconds in each["seconds"].items():
                first, *_, last = each["losses"][name]
                values = seconds * 1e3, each["bytes"][name] / 2**20, first, last
                print_row(name + ", wrong" * (name in each["wrong"]), *map("{:.4g}".format, values))
    return figures


def _measured(setup: Setup, size: Size, dtype: str) -> Figures:
    import torch

    torch.compiler.reset()
    where = "cuda" if setup.gpu else "cpu"
    models = {name: partial(_loss, parts, size) for name, parts in _parts(setup, size, where)}
    if "compile" in setup.peers:
        models["ours, compiled"] = torch.compile(models["ours"], dynamic=False)
        models["compile"] = torch.compile(models["torch"], dynamic=False)
    steps = {name: _trainer(model, size, dtype, where) for name, model in models.items()}

    losses = {name: [step().item() for _ in range(CURVE_STEPS)] for name, step in steps.items()}
    follows = partial(np.allclose, b=losses["torch"], rtol=CURVE_TOLERANCE[dtype], atol=0)
    wait = torch.cuda.synchronize if setup.gpu else lambda: None
    return {
        "name": f"{size}, {dtype}",
        "seconds": median_seconds({name: Run(step, wait) for name, step in steps.items()}),
        "bytes": {name: peak_bytes(step, setup.gpu) for name, step in steps.items()},
        "losses": losses,
        "wrong": [name for name, curve in losses.items() if not follows(curve)],
    }


def _parts(setup: Setup, size: Size, where: str) -> Iterator[tuple[str, Parts]]:
    import torch
    from torch.nn import functional

    import clsoftmax.torch as cst

    on = {} if setup.gpu else {"device": next(iter(setup.devices.values()))}

    def our_softmax(scores: Any, divisor: float) -> Any:
        return cst.softmax(scores, temperature=divisor, causal=True, **on)

    gelu = partial(cst.activate, activation="gelu", **on)
    yield "ours", Parts(our_softmax, gelu, partial(cst.cross_entropy, **on))

    later = torch.ones(size.context, size.context, dtype=torch.bool, device=where).triu(1)

    def their_softmax(scores: Any, divisor: float) -> Any:
        return (scores / divisor).masked_fill(later, -torch.inf).softmax(-1)

    yield "torch", Parts(their_softmax, functional.gelu, functional.cross_entropy)


def _loss(parts: Parts, size: Size, model: Any, tokens: Any) -> Any:
    x = model["tokens"](tokens[:, :-1]) + model["positions"].weight
    for block in model["blocks"]:
        projected = block["qkv"](block["before_attention"](x)).unflatten(-1, (3, size.heads, -1))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        attention = parts.softmax(queries @ keys.mT, (size.width / size.heads) ** 0.5)
        x = x + block["out"]((attention @ values).transpose(1, 2).flatten(2))
        x = x + block["down"](parts.gelu(block["up"](block["before_mlp"](x))))
    return parts.loss(model["head"](x).flatten(0, 1), tokens[:, 1:].flatten())


def _weights(size: Size) -> Any:
    from torch import nn

    width = size.width
    blocks = [
        {
            "before_attention": nn.LayerNorm(width),
            "qkv": nn.Linear(width, 3 * width),
            "out": nn.Linear(width, width),
            "before_mlp": nn.LayerNorm(width),
            "up": nn.Linear(width, 4 * width),
            "down": nn.Linear(4 * width, width),
        }
        for _ in range(size.layers)
    ]
    return nn.ModuleDict(
        {
            "tokens": nn.Embedding(size.vocabulary, width),
            "positions": nn.Embedding(size.context, width),
            "blocks": nn.ModuleList(map(nn.ModuleDict, blocks)),
            "head": nn.Sequential(nn.LayerNorm(width), nn.Linear(width, size.vocabulary)),
        }
    )


def _trainer(loss_of: Any, size: Size, dtype: str, where: str) -> Callable[[], Any]:
    """Every contender starts from the same weights, and learns to count in steps of 1 or 2."""
    import torch

    torch.manual_seed(0)
    model, shape = _weights(size).to(where), (CURVE_STEPS, size.batch, size.context + 1)
    starts = torch.randint(size.vocabulary, (*shape[:2], 1))
    batches = cycle(((starts + torch.randint(1, 3, shape).cumsum(-1)) % size.vocabulary).to(where))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)

    def step() -> Any:
        with torch.autocast(where, torch.bfloat16, enabled=dtype == "bfloat16"):
            loss = loss_of(model, next(batches))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return step


def peak_bytes(step: Callable[[], Any], gpu: bool) -> int:
    """Of the tensors that a step makes, and so less the weights and the optimizer's state."""
    import torch

    if gpu:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        step()
        return int(torch.cuda.max_memory_allocated() - before)
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        step()
    events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
    return int(max(accumulate(event.nbytes() for event in events if event.name() == "[memory]")))
