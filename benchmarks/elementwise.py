"""The cells of activations with parameters, a bias or a gate, and of the sigmoid's loss."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import clsoftmax as cs

from .cells import Cell, filling

WIDTH = 4096
BIASES = {  # Each has the shape after axis 0, and the bias's.
    "last axis of 4096": ((4096,), (4096,)),
    "last axis of 1001": ((1001,), (1001,)),
    "channels of 56 x 56": ((64, 56, 56), (64, 1, 1)),
    "channels of 13 x 13": ((256, 13, 13), (256, 1, 1)),
}
GATED_WIDTH = 11008
PARTS = {
    "halves": (slice(None, GATED_WIDTH), slice(GATED_WIDTH, None)),
    "interleaved": (slice(0, None, 2), slice(1, None, 2)),
}


def elementwise(values: int, chosen: Sequence[str] | None) -> Iterator[Cell]:
    """A choice is a word of a cell's name, such as bias or interleaved."""
    for group in _with_parameters, _biased, _gated, _losses:
        yield from (c for c in group(values) if not chosen or {*chosen} & {*c.name.split()})


def _with_parameters(values: int) -> Iterator[Cell]:
    shape, softplus = filling(values, WIDTH), cs.activation("softplus", beta=2)
    cases: dict[str, tuple[Any, Any]] = {
        "elu with alpha": (cs.activation("elu", alpha=0.5), lambda t, x: t.ops.aten.elu(x, 0.5)),
        "silu with beta": (
            cs.activation("silu", beta=1.702),
            lambda _, x: x * (1.702 * x).sigmoid(),
        ),
        "softplus with beta": (softplus, lambda t, x: t.nn.functional.softplus(x, 2)),
        "traced silu": (cs.activation(_silu), lambda t, x: _silu(x, t)),
    }
    for name, (ours, in_torch) in cases.items():
        yield Cell(name, shape, ours, in_torch=in_torch)


def _silu(x: Any, library: Any = np) -> Any:
    return x / (1 + library.exp(-x))


def _biased(values: int) -> Iterator[Cell]:
    def ours(x: Any, bias: Any, **where: Any) -> object:
        return cs.activate(x, "silu", bias=bias, **where)

    def in_torch(torch: Any, x: Any, bias: Any) -> Any:
        return torch.nn.functional.silu(x + bias)

    for name, (inner, bias) in BIASES.items():
        yield Cell(f"bias on {name}", filling(values, *inner), ours, bias=bias, in_torch=in_torch)


def _gated(values: int) -> Iterator[Cell]:
    def forward(parts: Any, both: Any, **where: Any) -> object:
        x, up = _columns(both, parts)
        return cs.activate_gated(x, up, "silu", **where)

    def backward(parts: Any, both: Any, dy: Any, out: Any, **where: Any) -> object:
        x, up = _columns(both, parts)
        return cs.activate_gated_backward(dy, x, up, "silu", out=_columns(out, parts), **where)

    def forward_in_torch(parts: Any, torch: Any, both: Any) -> Any:
        return torch.nn.functional.silu(both[:, parts[0]]) * both[:, parts[1]]

    def backward_in_torch(parts: Any, torch: Any, both: Any, dy: Any) -> Any:
        x, up = both[:, parts[0]], both[:, parts[1]]
        pair = torch.ops.aten.silu_backward(dy * up, x), dy * torch.nn.functional.silu(x)
        return torch.stack(pair, 2 if parts[0].step else 1).flatten(1)

    shape = filling(values, 2 * GATED_WIDTH)
    for name, parts in PARTS.items():
        ours, theirs = partial(forward, parts), partial(forward_in_torch, parts)
        yield Cell(f"gated {name}", shape, ours, half_output=True, in_torch=theirs)
        ours, theirs = partial(backward, parts), partial(backward_in_torch, parts)
        yield Cell(f"gated {name} gradient", shape, ours, half_input=True, in_torch=theirs)


def _columns(array: Any, parts: tuple[slice, slice]) -> tuple[Any, Any]:
    def of(part: slice) -> Any:
        if hasattr(array, "reshape"):
            return array[:, part]
        view = array._view  # The small CUDA array cannot be sliced.
        columns = range(view.shape[1])[part]
        layout = {"shape": (view.shape[0], len(columns)), "strides": (view.shape[1], columns.step)}
        offset = view.offset + columns.start * view.dtype.itemsize
        return type(array)(replace(view, offset=offset, **layout))

    return of(parts[0]), of(parts[1])


def _losses(values: int) -> Iterator[Cell]:
    """A sum is a mean's kernel with another scale, and a sample of its gradient stands alone."""

    def ours(x: Any, target: Any, pos_weight: Any = None, **where: Any) -> object:
        options = {"pos_weight": pos_weight, "reduction": "sum"}
        return cs.sigmoid_cross_entropy_with_grad(x, target, **options, **where)

    def in_torch(torch: Any, x: Any, target: Any, pos_weight: Any = None) -> Any:
        both = torch.func.grad_and_value(torch.nn.functional.binary_cross_entropy_with_logits)
        return both(x, target, pos_weight=pos_weight, reduction="sum")

    cell = Cell("sigmoid loss with gradient", filling(values, 1000), ours, 2, in_torch=in_torch)
    yield cell
    yield cell._replace(name="sigmoid loss with pos_weight", bias=(1000,))
