"""torch.func, second derivatives and forward mode."""

from itertools import product

import numpy as np
import pytest
import torch
from torch import func
from torch.autograd import forward_ad
from torch.nn import functional
from torch_cases import SHAPE, SMOOTH, assert_close, cases, leaf

import clsoftmax as cs
import clsoftmax.torch as ours

smooth = pytest.mark.parametrize("case", SMOOTH, indirect=True)
not_smooth = pytest.mark.parametrize(
    "case", [name for name in cases("cpu", None) if name not in SMOOTH], indirect=True
)


def scalar(function):
    return lambda *inputs: function(*inputs).sin().sum()


def detached(inputs):
    return tuple(each.detach() for each in inputs)


def test_grad_gives_the_bits_of_a_backward_pass(case):
    function, _, inputs = case
    found = func.grad(scalar(function), (*range(len(inputs)),))(*detached(inputs))
    assert_close(found, torch.autograd.grad(scalar(function)(*inputs), inputs), rtol=0, atol=0)


def test_vmap_over_each_operand_and_over_all(case):
    function, theirs, inputs = case
    count = len(inputs)
    for mapped in {*((i,) for i in range(count)), (*range(count),)}:
        # As many examples as an example has rows, and on the last axis, so that a mix-up fits.
        examples = [
            [each * (1 + k / 8 * (i in mapped)) for i, each in enumerate(inputs)] for k in (0, 1)
        ]
        stacked = [
            torch.stack(pair, -1).detach() if i in mapped else pair[0].detach()
            for i, pair in enumerate(zip(*examples, strict=True))
        ]
        dims = tuple(-1 if i in mapped else None for i in range(count))

        values = torch.vmap(function, dims)(*stacked)
        gradients = torch.vmap(func.grad(scalar(function), (*range(count),)), dims)(*stacked)
        for k, example in enumerate(examples):
            assert_close(values[k], theirs(*example))
            expected = torch.autograd.grad(scalar(theirs)(*example), example)
            assert_close(tuple(each[k] for each in gradients), expected)


def test_a_backward_pass_goes_through_vmap(case):
    function, theirs, (x, *others) = case
    mapped = torch.vmap(lambda x: function(x, *others))(torch.stack([x, 2 * x]))
    expected = torch.stack([theirs(x, *others), theirs(2 * x, *others)])
    assert_close(*(torch.autograd.grad(y.sin().sum(), (x, *others)) for y in (mapped, expected)))


def one_by_one(function, *examples):
    return torch.stack([function(*each) for each in zip(*examples, strict=True)])


@pytest.mark.parametrize(
    ("function", "operand"),
    [
        (lambda x, a: ours.softmax(x, lengths=a), [2, 0, 4]),
        (lambda x, a: ours.softmax(x, lengths=a, causal="lengths"), [2, 3, 4]),
        (lambda x, a: ours.softmax(x, 0, lengths=a), [[0, 1, 2, 3]] * 2 + [[3] * 4]),
        (lambda x, a: ours.logsumexp(x, None, mask=a != 0), [[1, 0, 1, 1], [1] * 4, [0, 0, 0, 1]]),
        (lambda x, a: ours.softmax(x[0, 0], temperature=a), [1.0, 2.0, 3.0]),
        (lambda x, a: ours.activate(x[0, 0], "gelu", bias=a), [1.0, 2.0, 3.0]),
        (ours.segment_softmax, [[0, 1, 4], [0, 4, 4], [0, 2, 4]]),
        (ours.cross_entropy, [[0, 1, 2], [3, -100, -100], [1, -100, 0]]),
        (lambda x, a: ours.cross_entropy(x[0], a, weight=[1.0, 2, 3, 4], z_loss=0.1), [0, 3, 1]),
        (lambda x, a: ours.sigmoid_cross_entropy(x[0], a != 0), [[1, 0, 1, 1], [1] * 4, [0] * 4]),
        (lambda x, a: ours.normalize(x.exp() + a, batch_size=2).y[:2], [1.0, 2.0, 3.0]),
    ],
)
def test_vmap_is_a_loop(function, operand):
    x, operand = leaf((3, 3, 4), "cpu").detach(), torch.tensor(operand)
    for each in function, func.grad(scalar(function)):
        assert_close(torch.vmap(each)(x, operand), one_by_one(each, x, operand))


def test_vmaps_nest_and_may_be_empty():
    x, labels = leaf(SHAPE, "cpu").detach(), torch.arange(8).reshape(2, 4) % 6
    found = torch.vmap(torch.vmap(ours.cross_entropy))(x, labels)
    assert_close(found, functional.cross_entropy(x.mT, labels, reduction="none"))
    assert torch.vmap(ours.softmax)(x[:0]).shape == (0, 4, 6)


def test_the_examples_of_a_vmap_share_a_launch(opencl_device, ran):
    x, labels = leaf((16, 6), "cpu", torch.float32).detach(), torch.arange(16) % 6
    loss = func.grad(lambda row, label: ours.cross_entropy(row, label, device=opencl_device))
    torch.vmap(loss)(x, labels)
    assert len(ran()) == 2


def test_vmap_refuses_what_an_example_would():
    x = torch.zeros(2, 2, 2, 3)
    for function, error, message in [
        (lambda x: ours.softmax(x, lengths=[1, 2]), ValueError, "from either end"),
        (lambda x: ours.softmax(x, bias=torch.zeros(2, 2, 2, 3)), ValueError, "broadcast"),
        (lambda x: ours.softmax(x[0, 0], causal=True), ValueError, "two or more axes"),
        (lambda x: ours.softmax(x, -4), np.exceptions.AxisError, "-4"),
    ]:
        with pytest.raises(error, match=message):
            torch.vmap(function)(x)


@smooth
def test_second_derivatives_and_forward_mode_match_differences(case):
    function, _, inputs = case
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, fast_mode=True)


@smooth
def test_tangents_and_hessians_are_pytorchs(case):
    function, theirs, inputs = case
    inputs, every = detached(inputs), (*range(len(inputs)),)
    tangents = tuple(each.cos() for each in inputs)
    assert_close(func.jvp(function, inputs, tangents), func.jvp(theirs, inputs, tangents))
    assert_close(*(func.hessian(scalar(each), every)(*inputs) for each in (function, theirs)))


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp", "cross_entropy"])
def test_the_two_modes_nest_in_any_order(name):
    x, label = leaf(3, "cpu").detach(), torch.tensor(1)
    second = label if name == "cross_entropy" else 0
    theirs = functional.cross_entropy if name == "cross_entropy" else getattr(torch, name)
    expected = func.jacrev(func.jacrev(theirs))(x, second)
    for outer, inner in product([func.jacrev, func.jacfwd], repeat=2):
        assert_close(outer(inner(getattr(ours, name)))(x, second), expected)
    third = func.jacrev(func.jacfwd(func.jacrev(getattr(ours, name))))(x, second)
    assert_close(third, func.jacrev(func.jacrev(func.jacrev(theirs)))(x, second))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, n: ours.softmax(x, lengths=n)[:, :2],
        lambda x, n: ours.log_softmax(x, lengths=n)[:1, :2],
        lambda x, n: ours.logsumexp(ours.logsumexp(x, lengths=n)),
        lambda x, n: ours.cross_entropy(x[:, :3], [1, -100][: len(x)]),
    ],
    ids=["softmax", "log_softmax", "logsumexp", "cross_entropy"],
)
def test_what_is_removed_leaves_higher_derivatives_finite(function):
    x = torch.tensor([[1, 2, -np.inf, np.nan], [np.nan] * 4]).double()
    whole = scalar(lambda x: function(x, [3, 0]))
    kept = scalar(lambda x: function(x, [2]))
    expected = torch.zeros(2, 4, 2, 4).double()
    expected[:1, :2, :1, :2] = func.hessian(kept)(x[:1, :2])
    for outer, inner in product([func.jacrev, func.jacfwd], repeat=2):
        assert_close(outer(inner(whole))(x), expected)


def test_a_logit_of_minus_infinity_gives_log_softmax_its_tangent():
    x, tangent = torch.tensor([0, 1, -np.inf]).double(), leaf(3, "cpu").detach()
    both = ours.log_softmax, lambda x: x.log_softmax(0)
    assert_close(*(func.jvp(each, (x,), (tangent,)) for each in both))


@pytest.mark.parametrize("dtype", [None, torch.float32])
def test_a_tangent_has_its_results_type(dtype):
    x = leaf((2, 3), "cpu", torch.bfloat16).detach()
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, x)
        for y in ours.softmax(dual, dtype=dtype), ours.cross_entropy(dual, [0, 1], dtype=dtype):
            assert forward_ad.unpack_dual(y).tangent.dtype == y.dtype


@not_smooth
def test_the_others_raise_and_never_give_zero(case):
    function, _, (x, *others) = case
    of_x = scalar(lambda x: function(x, *detached(others)))

    def twice():
        (gradient,) = torch.autograd.grad(function(x, *others).sum(), x, create_graph=True)
        return torch.autograd.grad((gradient * x).sum(), x)

    def dual():
        with forward_ad.dual_level():
            return of_x(forward_ad.make_dual(x.detach(), x.detach()))

    for attempt in (
        twice,
        dual,
        lambda: func.jvp(of_x, (x,), (x,)),
        lambda: func.hessian(of_x)(x),
        lambda: func.jacrev(func.grad(of_x))(x),
    ):
        with pytest.raises(NotImplementedError, match="no second derivative and no forward mode"):
            attempt()


def test_the_plain_functions_still_refuse_a_transform():
    with pytest.raises((TypeError, ValueError), match=r"no storage|clsoftmax\.torch"):
        torch.vmap(cs.softmax)(torch.zeros(2, 3))


def test_a_vmap_of_nothing():
    assert torch.vmap(ours.softmax)(torch.empty(0)).shape == (0,)
    y, sums = torch.vmap(lambda x: ours.normalize(x, batch_size=1))(torch.empty(0, 2, 3))
    assert (y.shape, sums.shape) == ((0, 2, 3), (0, 2))
    logits, labels = torch.empty(2, 0, 5), torch.empty(2, 0, dtype=torch.long)
    assert torch.vmap(ours.CrossEntropyLoss())(logits, labels).isnan().tolist() == [True, True]
