"""clsoftmax.torch, on the CPU and on each CUDA device."""

import inspect
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch_cases import SHAPE, assert_close, leaf

import clsoftmax as cs
import clsoftmax.torch as ours


def test_values_and_gradients_are_pytorchs(place, case):
    function, theirs, inputs = case
    y, expected = function(*inputs), theirs(*inputs)
    dy = leaf(y.shape, place[0], seed=3).detach()
    assert_close(y, expected)
    assert_close(torch.autograd.grad(y, inputs, dy), torch.autograd.grad(expected, inputs, dy))
    assert torch.autograd.gradcheck(function, inputs, check_batched_grad=True)


def test_each_operand_may_be_the_only_one_with_a_gradient(case):
    function, theirs, inputs = case
    expected = torch.autograd.grad(theirs(*inputs).square().sum(), inputs)
    for wanted, gradient in zip(inputs, expected, strict=True):
        y = function(*[each if each is wanted else each.detach() for each in inputs])
        assert_close(torch.autograd.grad(y.square().sum(), wanted)[0], gradient)


@pytest.mark.parametrize(
    ("name", "given", "theirs"),
    [
        ("leaky_relu", {}, functional.leaky_relu),
        ("elu", {"alpha": 0.5}, partial(functional.elu, alpha=0.5)),
        ("celu", {"alpha": 0.5}, partial(functional.celu, alpha=0.5)),
        ("softplus", {"beta": 2}, partial(functional.softplus, beta=2)),
        ("hardtanh", {"high": 3}, partial(functional.hardtanh, max_val=3)),
        ("hardsigmoid", {}, functional.hardsigmoid),
        ("hardswish", {}, functional.hardswish),
        ("softsign", {}, functional.softsign),
        ("log_sigmoid", {}, functional.logsigmoid),
        ("thresholded_relu", {}, partial(functional.threshold, threshold=1, value=0)),
    ],
)
def test_activations_are_pytorchs_at_their_kinks_too(name, given, theirs):
    x = (torch.arange(-20, 21, dtype=torch.float64) / 4).requires_grad_()
    results = ours.activate(x, cs.activation(name, **given)), theirs(x)
    found, expected = ((y, *torch.autograd.grad(y.sum(), x)) for y in results)
    # Some of PyTorch's constants are float32.
    torch.testing.assert_close(found, expected, rtol=1e-7, atol=1e-15)


def test_a_gate_and_a_bias_of_other_types_get_gradients_of_their_own():
    x = torch.ones(70_000, 1, dtype=torch.float16, requires_grad=True)
    bias, up = torch.ones(1, requires_grad=True), torch.ones(70_000, 1, requires_grad=True)
    y = ours.activate_gated(ours.activate(x, "relu", bias=bias), up, "relu", device="numpy")
    y.sum().backward()
    assert (y.dtype, x.grad.dtype) == (torch.float32, torch.float16)
    assert (bias.grad.item(), up.grad[0].item()) == (70_000, 2)


def test_dtypes_and_plain_values(place):
    x = leaf((2, 3), place[0], torch.bfloat16)
    loss = ours.cross_entropy(x, [2, 0], weight=[1.0, 2.0, 3.0])
    assert (loss.dtype, torch.autograd.grad(loss, x)[0].dtype) == (torch.float32, x.dtype)
    y = ours.softmax(x, bias=[0.0, 1.0, -np.inf], mask=[False, True, True], lengths=3)
    assert (y.dtype, y.tolist()) == (x.dtype, [[0, 1, 0]] * 2)
    assert ours.softmax(x, bias=x.double()).dtype == torch.float64
    assert ours.softmax(x.long(), None).sum().item() == pytest.approx(1)
    assert ours.softmax(x, bias=np.array([0, 0, 99], "f")[::-1])[:, 0].tolist() == [1, 1]
    assert ours.cross_entropy(x, [[0, 0, 1]] * 2).item() == ours.cross_entropy(x, [2, 2]).item()
    assert ours.cross_entropy(x[:0], [], reduction="sum") == 0


@pytest.mark.parametrize(("size", "temperature"), [(2000, 1.0), (1e-4, 64.0)])
def test_a_bias_beside_float16_keeps_a_huge_or_tiny_gradient(place, size, temperature):
    x = torch.zeros(4096, 64, dtype=torch.float16, device=place[0])
    bias, dy = torch.zeros(64, device=place[0], requires_grad=True), torch.zeros_like(x)
    dy[:, 0] = size
    ours.softmax(x, bias=bias, temperature=temperature, device=place[1]).backward(dy)
    assert bias.grad[1].item() == pytest.approx(-size, rel=1e-3)


def test_gradients_pass_through_minus_infinity(quick_place):
    where, device = quick_place

    def tensor(values):
        return torch.tensor(values, device=where, requires_grad=True)

    row, other = tensor([-np.inf, -np.inf]), tensor(3.0)
    inner = ours.logsumexp(row, device=device)
    ours.logsumexp(torch.stack([inner, other]), device=device).backward()
    assert (row.grad.tolist(), other.grad.item()) == ([0, 0], 1)

    for softmax in partial(ours.softmax, device=device), partial(torch.softmax, dim=-1):
        x, z = tensor([[1, 3, -np.inf]]), tensor([[0, 1, -np.inf]])
        ours.cross_entropy(x, softmax(z), device=device).backward()
        assert z.grad[0].tolist() == pytest.approx([0.39322387, -0.39322387, 0], rel=1e-6)
        assert x.grad[0].tolist() == pytest.approx([-0.14973850, 0.14973850, 0], rel=1e-5)

    target = tensor([[0.5, 0.25, 0.25]])
    ours.cross_entropy(x, target, weight=[1.0, 1.0, 0.0], device=device).backward()
    assert target.grad[0].tolist() == pytest.approx([2.126928, 0.126928, 0], rel=1e-5)


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp", "entropy"])
def test_what_is_removed_gives_a_temperature_nothing(quick_place, name):
    where, device = quick_place
    x = torch.tensor([[1, 3, -np.inf, np.nan, np.inf]], device=where).double()
    mask = torch.tensor([True, True, True, False, False], device=where)

    def gradient(x, **masks):
        temperature = x.new_tensor(0.7).requires_grad_()
        y = getattr(ours, name)(x, temperature=temperature, **masks, device=device)
        return torch.autograd.grad(y.flatten()[0], temperature)[0]

    assert_close(gradient(x, mask=mask), gradient(x[:, :2]))
    assert gradient(x[:, :2]) != 0


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_temperatures_gradient_does_not_cancel_in_16_bits(quick_place, dtype):
    where, device = quick_place
    x = (leaf((64, 50), where).detach() + 30).to(dtype)
    labels = torch.arange(64, device=where) % 50
    temperature = torch.nn.Parameter(torch.tensor(2.0, device=where))
    losses = [
        ours.cross_entropy(x, labels, temperature=temperature, device=device),
        functional.cross_entropy(x.double() / temperature, labels),
    ]
    assert_close(*(torch.autograd.grad(loss, temperature) for loss in losses), rtol=1e-4)


def test_ignored_rows_give_no_operand_a_gradient():
    x = torch.tensor([[1.0, 2.0], [np.nan, np.inf]]).double()
    learned = {"temperature": 2.0, "weight": [1.0, 3.0], "label_smoothing": 0.1, "z_loss": 0.1}
    learned = {name: x.new_tensor(value).requires_grad_() for name, value in learned.items()}

    def gradients(x, labels):
        return torch.autograd.grad(ours.cross_entropy(x, labels, **learned), [*learned.values()])

    assert_close(gradients(x, [0, -100]), gradients(x[:1], [0]))
    assert not any(gradient.any() for gradient in gradients(x, [-100, -100]))


def test_each_result_of_normalize_has_its_gradient():
    x = torch.tensor([[1.0, 3.0], [1.0, -1.0], [np.nan, 0]], requires_grad=True)
    results = ours.normalize(x, batch_size=2)
    assert (results.y[0].tolist(), results.sums.tolist()) == ([0.25, 0.75], [4, 0, 0])
    (from_sums,) = torch.autograd.grad(results.sums.sum(), x, retain_graph=True)
    assert from_sums.tolist() == [[1, 1], [1, 1], [0, 0]]
    (from_y,) = torch.autograd.grad(results.y[0, 0], x)
    assert from_y[::2].tolist() == [[0.1875, -0.0625], [0, 0]]


def test_a_wider_result_has_a_gradient_of_the_logits_type(quick_place):
    where, device = quick_place
    x = leaf(SHAPE, where, torch.bfloat16)
    y = ours.log_softmax(x, dtype=torch.float32, device=device)
    expected = torch.log_softmax(x, -1, dtype=torch.float32)
    torch.testing.assert_close(y, expected)
    dy = leaf(SHAPE, where, torch.float32, seed=1).detach()
    torch.testing.assert_close(*(torch.autograd.grad(each, x, dy) for each in (y, expected)))
    assert ours.entropy(x, device=device).dtype == torch.float32


@pytest.mark.parametrize("values", ["logits", "log_softmax", "softmax", "renormalized"])
def test_a_router_with_too_few_experts_left_has_finite_gradients(values):
    x = torch.tensor([[1, torch.nan, -torch.inf], [2, 0, 1]], requires_grad=True)
    found = ours.top_k(x, 3, values=values, mask=[[True, False, True], [False] * 3])
    assert found.indices.tolist() == [[0, 1, 2]] * 2
    found.values.backward(torch.ones(2, 3))
    assert x.grad.tolist() == [[values == "logits", 0, 0], [0, 0, 0]]


def test_the_signatures_are_the_plain_functions_less_out():
    forward = [name for name in cs.__all__ if f"{name}_backward" in cs.__all__] + ["top_k"]
    assert {*forward, "linear_cross_entropy"} == {name for name in ours.__all__ if name.islower()}
    for name in forward:
        plain, own = (inspect.signature(getattr(each, name)).parameters for each in (cs, ours))
        added = ["process_group"] * (name in ("cross_entropy", "token_logprobs"))
        assert [*own] == [each for each in plain if each != "out"] + added
    x = torch.ones(3)
    for positional, keywords, message in [
        ((x,), {"out": x}, "unexpected keyword argument 'out'"),
        ((x,), {"keepdim": True}, "unexpected keyword argument 'keepdim'"),
        ((x, 0), {"axis": 0}, "multiple values"),
        ((x, 0), {"dim": 0}, "multiple values"),
        ((x,), {"axis": 0, "dim": 0}, "both axis and dim"),
        ((x, 0, 1.0), {}, "too many positional"),
        ((), {}, "missing a required argument: 'x'"),
        (([1.0],), {}, "x must be a tensor"),
        ((None,), {}, "x must be a tensor"),
    ]:
        with pytest.raises(TypeError, match=message):
            ours.softmax(*positional, **keywords)


def test_a_padded_cache(quick_place):
    where, device = quick_place
    x = leaf((1, 2, 5), where)
    with pytest.raises(ValueError, match="ambiguous"):
        ours.softmax(x, causal=True, lengths=[[3]], device=device)
    y = ours.softmax(x, causal="lengths", lengths=[[3]], device=device)
    keep = torch.tensor([[1, 1, 0, 0, 0], [1, 1, 1, 0, 0]], device=where).bool()
    expected = x.where(keep, -np.inf).softmax(-1)
    torch.testing.assert_close(y, expected)
    torch.testing.assert_close(*(torch.autograd.grad(p.square().sum(), x) for p in (y, expected)))


def test_a_target_that_fits_pytorchs_layout_too_needs_an_axis():
    x, labels = torch.tensor([[[0.0, 0], [5, 5]]]), torch.tensor([[1, 1]])
    for target in labels, x.softmax(1):
        with pytest.raises(ValueError, match=r"two ways.*axis=1.*axis=-1"):
            ours.cross_entropy(x, target)
    assert ours.cross_entropy(x, labels, 1).item() == pytest.approx(0.00671535, rel=1e-5)
    for loss in ours.cross_entropy(x, labels, -1), cs.cross_entropy(x, labels):
        assert loss.item() == pytest.approx(np.log(2))

    x = torch.zeros(1, 2, 3)
    assert ours.cross_entropy(x, labels).item() == pytest.approx(np.log(3))
    with pytest.raises(ValueError, match="for PyTorch's layout, pass axis=1"):
        ours.cross_entropy(x, [[0, 1, 1]])


def test_numpy_is_named_by_its_device():
    assert ours.softmax(torch.zeros(2), device=cs.devices()[-1]).tolist() == [0.5, 0.5]


def test_bad_arguments_are_named():
    x = leaf((2, 3), "cpu")
    with pytest.raises(ValueError, match="label 3"):
        ours.cross_entropy(x, torch.tensor([0, 3]))
    with pytest.raises(TypeError, match="mask has dtype float64"):
        ours.softmax(x, mask=x.detach())
    with pytest.raises(cs.DeviceError, match="no device 99"):
        ours.softmax(x, device=99)
    with pytest.raises(ValueError, match=r"temperature requires a gradient.*use clsoftmax\.torch"):
        cs.softmax(x.detach(), temperature=x[0, 0].exp())
    with pytest.raises(ValueError, match=r"slope requires a gradient.*in PyTorch instead"):
        cs.activation("leaky", slope=x[0, 0])
    with pytest.raises(TypeError, match="keepdims must be"):
        ours.logsumexp(x, keepdims="no")
    with pytest.raises(TypeError, match=r"numpy\.ma"):
        ours.softmax(x, bias=[np.ma.masked_less([1.0, 2, 3], 2)] * 2)
    with pytest.raises(ValueError, match="reduction=None"):
        ours.cross_entropy(x, [0, 1], reduction=None)
    wrong = {"temperature": "a", "axis": 1.0, "groups": True, "causal": None}
    for name, value in wrong.items():
        with pytest.raises(TypeError, match=f"{name} must be"):
            ours.softmax(x, **{name: value})
    with pytest.raises(TypeError, match=r"numpy\.ma"):
        ours.softmax(x, mask=np.ma.array([True] * 3))
    with pytest.raises(ValueError, match=r"use clsoftmax\.torch"):
        cs.cross_entropy(x, [0, 1])


def test_pytorch_and_dask_are_optional():
    script = (
        "import sys, clsoftmax; clsoftmax.softmax([1]); print({'torch', 'dask'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_a_faint_sink_keeps_its_gradient_in_groups(name):
    x, sink = leaf((3, 8), "cpu", torch.float32), torch.tensor(-20.0, requires_grad=True)
    dy, masks = (
        leaf((3, 8), "cpu", seed=1).detach(),
        {"lengths": [8, 6, 5], "temperature": [1.0] * 3},
    )
    found, expected = (
        torch.autograd.grad(y, sink, dy.to(y))[0]
        for y in (
            getattr(ours, name)(each, groups=2, sink=sink, **masks) for each in (x, x.double())
        )
    )
    assert 1e-11 < abs(expected) < 1e-7
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=0)


@pytest.mark.parametrize("level", [-1e4, -1e8])
def test_coefficients_and_a_sink_keep_their_gradients_beside_large_logits(level):
    b, sink = torch.tensor([1.0, 2.0], requires_grad=True), torch.tensor(level, requires_grad=True)
    ours.logsumexp(torch.full((2,), level), b=b, sink=sink).backward()
    torch.testing.assert_close([*b.grad, sink.grad], [torch.tensor(0.25)] * 3, rtol=1e-6, atol=0)


def test_a_coefficient_of_0_has_a_gradient_even_if_that_is_infinite():
    b = torch.tensor([-1.0, 0, 0, 0], requires_grad=True)
    ours.logsumexp(torch.tensor([0, 1, 200, torch.nan]), b=b, return_sign=True)[0].backward()
    torch.testing.assert_close(b.grad, torch.tensor([-1, -torch.e, -torch.inf, 0]))
