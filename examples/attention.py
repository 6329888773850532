"""Causal attention over a padded batch, with its scale and its masks inside the softmax.

pip install torch
python examples/attention.py --device=0
"""

import math
import sys
from argparse import ArgumentParser

import torch

import clsoftmax.torch as cst

AGREEMENT = 1e-5  # Of the largest value.


def attention(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, lengths: torch.Tensor, device: str | None
) -> torch.Tensor:
    """`q`, `k` and `v` are (batch, heads, positions, features), and `lengths` is (batch,)."""
    weights = cst.softmax(
        q @ k.mT,
        temperature=math.sqrt(q.shape[-1]),
        causal=True,
        lengths=lengths[:, None, None],
        device=device,
    )
    return weights @ v


def main() -> int:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", help="as listed by `softmax --list-devices`")
    device = parser.parse_args().device

    torch.manual_seed(0)
    q, k, v = inputs = [torch.randn(3, 4, 320, 64, requires_grad=True) for _ in range(3)]
    lengths = torch.tensor([320, 200, 17])
    ours = attention(q, k, v, lengths, device)

    positions = torch.arange(320)
    keep = (positions <= positions[:, None]) & (positions < lengths[:, None, None, None])
    theirs = torch.nn.functional.scaled_dot_product_attention(*(t.double() for t in inputs), keep)

    results = [(y, *torch.autograd.grad(y.square().sum(), inputs)) for y in (ours, theirs)]
    difference = max((a - b).abs().max() / b.abs().max() for a, b in zip(*results, strict=True))
    print(f"the output and its three gradients are within {difference:.1e} of PyTorch's float64")
    return 0 if difference <= AGREEMENT else 1


if __name__ == "__main__":
    sys.exit(main())
