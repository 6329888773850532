"""Each way into a function gives the same bits, and the quick ones are taken where they may be."""

import gc
import weakref
from contextlib import nullcontext
from functools import partial

import pytest
import torch
from torch.autograd import forward_ad
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint
from torch_cases import SHAPE, assert_close, cases, leaf

import clsoftmax.torch as ours

assert_same = partial(assert_close, rtol=0, atol=0)


class Watcher(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.seen += [function._opname] * (function.namespace == "clsoftmax")
        return function(*args, **kwargs or {})


class Marked(torch.Tensor):
    pass


def with_gradients(y, inputs):
    return y, *torch.autograd.grad(y.square().sum(), inputs)


def test_the_routes_agree(case):
    function, _, inputs = case
    expected = with_gradients(function(*inputs), inputs)
    for mode in torch.no_grad(), torch.inference_mode():
        with mode:
            y = function(*inputs)
        assert not y.requires_grad
        assert_same(y, expected[0])
    with Watcher() as watcher:
        assert_same(with_gradients(function(*inputs), inputs), expected)
    forward = watcher.seen[0].split("_and_")[0]
    assert f"{forward}_backward" in watcher.seen or forward == "top_k"

    y = function(inputs[0].as_subclass(Marked), *inputs[1:])
    assert type(y) is Marked
    assert_same([each.as_subclass(torch.Tensor) for each in with_gradients(y, inputs)], expected)


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing(case, reentrant):
    function, _, inputs = case
    expected = with_gradients(function(*inputs), inputs)
    y = checkpoint(function, *inputs, use_reentrant=reentrant)
    y.square().sum().backward()
    assert_same((y, *[each.grad for each in inputs]), expected)


@pytest.mark.parametrize("case", [n for n in cases("cpu", None) if "head" not in n], indirect=True)
def test_autocast_changes_nothing(case):
    function, _, inputs = case
    inputs = [each.detach().float().requires_grad_() for each in inputs]
    with torch.autocast(inputs[0].device.type, torch.bfloat16):
        found = with_gradients(function(*inputs), inputs)
    assert_same(found, with_gradients(function(*inputs), inputs))


@pytest.mark.parametrize("setting", [nullcontext(), torch.device("cpu")], ids=["plain", "device"])
def test_an_ordinary_step_passes_no_operator(setting):
    x, bias = leaf(SHAPE, "cpu"), torch.nn.Parameter(leaf(6, "cpu"))
    with torch.autograd.profiler.profile() as profile, setting:
        y = ours.softmax(x, dim=1, bias=bias, temperature=2, lengths=3)
        ours.cross_entropy(ours.activate(y[0], "gelu"), torch.arange(4)).backward()
        ours.logsumexp(x.detach())
    names = {event.name for event in profile.function_events}
    assert "aten::sum" in names
    assert not any("clsoftmax::" in name for name in names)


def test_tensors_without_plain_memory():
    x = leaf((2, 3), "cpu")
    assert_close(ours.softmax(torch._neg_view(x)), (-x).softmax(-1))
    assert_close(*(torch.autograd.grad(ours.softmax(x), x, dy) for dy in (torch._neg_view(x), -x)))
    on_meta = x.to("meta")
    loss = ours.cross_entropy(on_meta, torch.empty(2, dtype=torch.long, device="meta"))
    assert torch.autograd.grad(loss, on_meta)[0].is_meta


@pytest.mark.parametrize("setting", [nullcontext, Watcher])
def test_only_what_the_backward_pass_reads_is_kept(setting):
    x = leaf(SHAPE, "cpu")
    with setting():
        scores, bias, mask = x + 1, x + 2, x > 0
        y = ours.softmax(scores, bias=bias, mask=mask)
    alive = [weakref.ref(each.untyped_storage()) for each in (scores, bias, mask, y)]
    del scores, bias, mask
    assert [bool(each()) for each in alive] == [False, False, True, True]
    gc.disable()  # No cycle may hold the result.
    try:
        del y
        assert [each() for each in alive] == [None] * 4
    finally:
        gc.enable()


def test_checkpointing_drops_the_tensors_of_a_loss():
    x, alive = leaf((2, 3), "cpu"), []

    def loss(function):
        tensors = x + 1, torch.tensor([0, 2]), torch.tensor([1.0, 2, 3], dtype=x.dtype)
        alive.extend(weakref.ref(each.untyped_storage()) for each in tensors)
        return function(*tensors[:2], weight=tensors[2])

    y = checkpoint(loss, ours.cross_entropy, use_reentrant=False)
    assert [each() for each in alive] == [None] * 3
    assert_close(with_gradients(y, x), with_gradients(loss(functional.cross_entropy), x))


def test_a_change_to_a_kept_operand_is_noticed():
    x, labels, listed = leaf((2, 3), "cpu"), torch.tensor([0, 1]), [0, 1]
    losses = ours.cross_entropy(x, labels), ours.cross_entropy(x, listed)
    expected = torch.autograd.grad(losses[0], x, retain_graph=True)
    labels[0] = listed[0] = 2
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        losses[0].backward()
    assert_same(torch.autograd.grad(losses[1], x), expected)


def test_forward_mode_under_a_dispatch_mode():
    x = leaf((2, 3), "cpu").detach()
    with Watcher(), forward_ad.dual_level():
        tangent = forward_ad.unpack_dual(ours.softmax(forward_ad.make_dual(x, x))).tangent
        constant = ours.softmax(x)
    assert_close((constant, tangent), torch.func.jvp(lambda x: x.softmax(-1), (x,), (x,)))


def test_a_node_of_the_graph_names_its_function():
    assert ours.log_softmax(leaf(3, "cpu")).grad_fn.name() == "ClsoftmaxLogSoftmaxBackward"


def test_checkpointing_may_compute_again_by_another_route():
    x, up = leaf(6, "cpu"), leaf(6, "cpu").flip(0)
    with Watcher():
        y = checkpoint(
            lambda: ours.activate_gated(up=up, x=x, activation="silu"), use_reentrant=False
        )
    assert_close(with_gradients(y, x), with_gradients(functional.silu(x) * up, x))


@pytest.mark.parametrize("setting", [nullcontext, torch.inference_mode])
def test_a_schedule_may_change_a_number_before_the_backward_pass(setting):
    x = leaf(SHAPE, "cpu")
    with setting():
        temperature = torch.tensor(2.0)
    y = ours.softmax(x, temperature=temperature)
    with setting():
        temperature *= 0.5
    assert_close(with_gradients(y, x), with_gradients((x / 2).softmax(-1), x))


@pytest.mark.parametrize("name", ["temperature", "logit_softcap", "label_smoothing", "z_loss"])
def test_a_schedule_may_change_an_option_of_the_loss(name):
    x, labels, number = leaf((2, 3), "cpu"), torch.tensor([0, 2]), torch.tensor(0.5)
    y = ours.cross_entropy(x, labels, **{name: number})
    number *= 0.5
    expected = ours.cross_entropy(x, labels, **{name: 0.5})
    assert_close(with_gradients(y, x), with_gradients(expected, x))
