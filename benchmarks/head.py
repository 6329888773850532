"""A language model's head and loss, forward and backward: time, and memory beyond the inputs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .measure import Figures, Run, Setup, median_seconds, print_row
from .training import peak_bytes

SHAPES = (256, 32, 1000), (4096, 256, 16000), (16384, 2048, 128256), (8192, 896, 151936)
AGREEMENT = 0.02  # Of a gradient's norm, beside eager PyTorch's.


def measure_head(setup: Setup) -> list[Figures]:
    """Shapes are tokens, features and classes. Those with logits of 4 arrays' size are left out."""
    figures = []
    for shape in SHAPES:
        name, itemsize = "x".join(map(str, shape)), 2 if setup.gpu else 4
        if itemsize * shape[0] * shape[2] < 4 * setup.size and name in (setup.only or [name]):
            each = _measured(setup, *shape)
            figures.append({"name": name, **each})
            print()
            print_row(f"head {name}", "ms", "peak MiB")
            for contender, seconds in each["seconds"].items():
                texts = f"{seconds * 1e3:.4g}", f"{each['bytes'][contender] / 2**20:.4g}"
                print_row(contender + ", wrong" * (contender in each["wrong"]), *texts)
    return figures


def _measured(setup: Setup, tokens: int, features: int, classes: int) -> Figures:
    import torch

    torch.manual_seed(0)
    where, dtype = ("cuda", torch.bfloat16) if setup.gpu else ("cpu", torch.float32)
    hidden, weight = (
        torch.randn(n, features, device=where, dtype=dtype) for n in (tokens, classes)
    )
    layer = hidden.requires_grad_(), (weight / features**0.5).requires_grad_()
    labels = torch.randint(classes, (tokens,), device=where)

    def step(loss: Callable[..., Any]) -> Any:
        return torch.autograd.grad(loss(*layer, labels), layer)

    steps = {name: partial(step, loss) for name, loss in _losses(setup).items()}
    expected = steps["torch"]()

    def agrees(gradients: Any) -> bool:
        pairs = zip(gradients, expected, strict=True)
        return all((a - b).float().norm() <= AGREEMENT * b.float().norm() for a, b in pairs)

    wait = torch.cuda.synchronize if setup.gpu else torch.cpu.synchronize
    return {
        "wrong": [name for name, each in steps.items() if not agrees(each())],
        "seconds": median_seconds({name: Run(each, wait) for name, each in steps.items()}),
        "bytes": {name: peak_bytes(each, setup.gpu) for name, each in steps.items()},
    }


def _losses(setup: Setup) -> dict[str, Callable[..., Any]]:
    import torch

    import clsoftmax.torch as cst

    def eager(hidden: Any, weight: Any, labels: Any) -> Any:
        return torch.nn.functional.cross_entropy((hidden @ weight.T).float(), labels)

    device = None if setup.gpu else next(iter(setup.devices.values()))
    losses: dict[str, Any] = {"ours": partial(cst.linear_cross_entropy, device=device)}
    losses["torch"] = eager
    if "compile" in setup.peers:
        losses["compile"] = torch.compile(eager, dynamic=False)
    if "liger" in setup.peers and setup.gpu:
        from liger_kernel.transformers.functional import liger_fused_linear_cross_entropy

        losses["liger"] = liger_fused_linear_cross_entropy
    return losses
