"""One of three processes that share out the classes, and compare with one that has all."""

import sys
from datetime import timedelta
from functools import partial
from itertools import product

import pytest
import torch
from torch import distributed
from torch.nn import functional

import clsoftmax.torch as ours

SHAPE = (5, 203, 2)  # The classes lie along axis 1.
SHARES = (120, 1, 82), (0, 203, 0)


def calls(dtype):
    """Each takes the logits, the temperatures, what cuts out a rank's share, and options."""
    labels = torch.tensor([[0, 119], [120, 121], [-100, 202], [7, 7], [150, 3]])
    tokens = torch.stack([labels, labels.flip(0), labels], 1)
    weight, target = torch.rand(203, dtype=dtype) + 0.5, torch.rand(SHAPE, dtype=dtype)
    mask = (torch.arange(203) != 150)[:, None].expand(SHAPE)

    def loss(target, **fixed):
        def call(x, t, own, **options):
            shared = own(target) if target.ndim == 3 else target
            return ours.cross_entropy(x, shared, 1, temperature=t, **fixed, **options)

        return call

    def logprobs(x, t, own, **options):
        options |= {"temperature": t, "mask": own(mask), "logit_softcap": 9.0}
        found, entropy = ours.token_logprobs(x, tokens, 1, return_entropy=True, **options)
        return found.exp() + entropy[:, None]

    return [
        loss(labels, weight=weight),
        lambda x, t, own, **options: ours.token_logprobs(x, labels, 1, temperature=t, **options),
        loss(labels, weight=weight, label_smoothing=0.1, z_loss=0.01, reduction="none"),
        loss(target, logit_softcap=9.0, reduction="sum"),
        logprobs,
    ]


def with_gradients(call, x, t, *others, **options):
    x, t = x.detach().requires_grad_(), t.detach().requires_grad_()
    y = call(x, t, *others, **options)
    return y, *torch.autograd.grad(
        y, (x, t), torch.linspace(1, 2, y.numel()).reshape(y.shape).to(y)
    )


def check_results(rank, group, device):
    x, t = 3 * torch.randn(SHAPE, dtype=torch.float64), torch.rand(5, 2, dtype=torch.float64) + 0.5
    x[3, 7] += 40  # A confident row.
    for shares, (number, call) in product(SHARES, enumerate(calls(x.dtype))):
        own = partial(torch.narrow, dim=1, start=sum(shares[:rank]), length=shares[rank])
        # One rank runs kernels, whose statistics must fit NumPy's.
        where = device if rank == 0 and shares[0] and number < 2 else "numpy"
        found = with_gradients(call, own(x), t, own, process_group=group, device=where)
        y, dx, dt = with_gradients(call, x, t, lambda whole: whole, device="numpy")
        torch.testing.assert_close(found, (y, own(dx), dt), rtol=1e-10, atol=1e-30)


def check_pytorchs_loss(rank, group):
    x, labels = torch.randn(9, 60).bfloat16(), torch.arange(9) * 7
    x[0, 20:] = -torch.inf
    own = x.split([20, 15, 25], 1)[rank].requires_grad_()
    sent, all_gather = [], distributed.all_gather
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            distributed, "all_gather", lambda *a, **k: (sent.append(a[1]), all_gather(*a, **k))
        )
        loss = ours.cross_entropy(own, labels, process_group=group)
        loss.backward()
    assert sum(each.numel() for each in sent) == 3 + 5 * 9

    wide = x.double().requires_grad_()
    expected = functional.cross_entropy(wide, labels)
    expected.backward()
    torch.testing.assert_close(loss, expected.float(), rtol=1e-6, atol=0)
    exact = wide.grad.split([20, 15, 25], 1)[rank]
    torch.testing.assert_close(own.grad.double(), exact, rtol=2**-8, atol=0)


def check_refusals(rank, group):
    loss = partial(ours.cross_entropy, process_group=group)
    rows, labels = 4 + (rank == 1), torch.zeros(4, dtype=torch.int64)
    with pytest.raises(ValueError, match=r"same rows, but have \[4, 5, 4\]"):
        loss(torch.ones(rows, 3), labels[:1].expand(rows))
    with pytest.raises(ValueError, match="disagree"):
        loss(torch.ones(4, 3), labels[: 4 - rank])
    with pytest.raises(ValueError, match="disagree"):
        loss(torch.ones(4, 3), labels, temperature=1.0 + rank)
    for differing in {"target": labels + 20 * rank}, {"temperature": torch.tensor(1.0 + rank)}:
        with pytest.raises(ValueError, match="disagree"):
            loss(torch.ones(4, 3), **{"target": labels} | differing)
    with pytest.raises(ValueError, match="does not fit" if rank == 2 else "rank 2 has bad"):
        ours.token_logprobs(
            torch.ones(4, 3 + rank // 2), labels, mask=[True] * 3, process_group=group
        )
    with pytest.raises(TypeError, match="process_group must be"):
        loss(torch.ones(4, 3), labels, process_group=True)
    with pytest.raises(ValueError, match="label 9, which is neither one of the 9 classes"):
        loss(torch.ones(4, 3), labels + 9)
    with pytest.raises(NotImplementedError, match="detach weight"):
        loss(torch.ones(4, 3), labels, weight=torch.ones(9, requires_grad=True))
    assert loss(torch.ones(4, 3), labels).item() == pytest.approx(2.1972246)


if __name__ == "__main__":
    rank, meeting, device = int(sys.argv[1]), *sys.argv[2:]
    where = {"init_method": meeting, "rank": rank, "world_size": 3}
    distributed.init_process_group("gloo", **where, timeout=timedelta(seconds=120))
    torch.manual_seed(0)
    check_results(rank, distributed.group.WORLD, device)
    check_pytorchs_loss(rank, distributed.group.WORLD)
    check_refusals(rank, distributed.group.WORLD)
    distributed.destroy_process_group()
    print("agrees")
