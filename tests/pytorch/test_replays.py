"""A call that is like an earlier one skips the plain function, and still gives its results."""

import weakref
from functools import partial

import pytest
import torch
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from torch_cases import GPUS, SHAPE, assert_close, leaf

import clsoftmax as cs
import clsoftmax.torch as ours
from clsoftmax._core.cache import Cache
from clsoftmax._runtime import host_call, replay
from clsoftmax.torch import _chunked_head, _replays
from clsoftmax.torch._primitive import PRIMITIVES


@pytest.fixture(params=["cpu", *GPUS])
def place(request, monkeypatch):
    """NumPy's calls on a CPU's tensors stand in for a GPU's, and so must keep their labels."""
    monkeypatch.setattr(_replays, "_replays", Cache())
    if request.param != "cpu":
        return request.param, None
    signature = _replays.signature_of_memory
    monkeypatch.setattr(_replays, "signature_of_memory", lambda x: ("queue", *signature(x)))
    monkeypatch.setattr(replay, "DeviceCall", host_call.HostCall)
    return "cpu", "numpy"


@pytest.fixture
def plain_calls(monkeypatch):
    def noted(name, plain, **arguments):
        names.append(name)
        return plain(**arguments)

    names = []
    for name, primitive in PRIMITIVES.items():
        monkeypatch.setattr(primitive, "plain", partial(noted, name, primitive.plain))
    return names


def step(function, *inputs):
    y = function(*inputs)
    return y, *torch.autograd.grad(y.square().sum(), inputs)


def test_every_function_follows_new_values(case):
    function, reference, inputs = case
    for scale in 1, 0.9, 0.8, 0.7:
        scaled = [(each.detach() * scale).requires_grad_() for each in inputs]
        expected = step(reference, *scaled)
        assert_close(step(function, *scaled), expected)
        with torch.no_grad():
            assert_close(function(*scaled), expected[0])


def tempered_functions(where):
    labels, tokens = (torch.tensor(each, device=where) for each in ([2, 0], [[2, 2], [0, 1]]))
    q, offsets = leaf((2, 3), where, seed=9).detach(), torch.tensor([0, 3], device=where)
    return {
        "softmax": ((), lambda x, t: (x / t).softmax(1)),
        "logsumexp": ((), lambda x, t: (x / t).logsumexp(1)),
        "segment_log_softmax": ((offsets,), lambda x, t: (x / t).log_softmax(1)),
        "token_logprobs": ((tokens,), lambda x, t: (x / t).log_softmax(1).gather(1, tokens)),
        "cross_entropy": ((labels,), lambda x, t: functional.cross_entropy(x / t, labels)),
        "kl_divergence": (
            (q,),
            lambda x, t: functional.kl_div(
                (q / t).log_softmax(1), (x / t).softmax(1), reduction="none"
            ).sum(1),
        ),
    }


@pytest.mark.parametrize("name", tempered_functions("cpu"))
def test_one_replay_serves_ordinary_temperatures(place, plain_calls, name):
    where, device = place
    operands, reference = tempered_functions(where)[name]

    def function(x, t):
        return getattr(ours, name)(x, *operands, temperature=t, device=device)

    x = leaf((2, 3), where)
    for t in (0.7, 1.0) * 3:
        step(partial(function, t=t), x)
    plain_calls.clear()

    temperatures = 0.3, 1.0, 2.0**70, 3
    leaves = [leaf((2, 3), where, seed=i) for i, _ in enumerate(temperatures)]
    results = [*map(function, leaves, temperatures)]
    assert plain_calls == [name]
    for x, t, y in zip(leaves, temperatures, results, strict=True):
        expected = step(partial(reference, t=t), x)
        assert_close((y, *torch.autograd.grad(y.square().sum(), x)), expected)
    # The host reads a loss's lone cotangent as a number.
    assert len(plain_calls) == (5 if (where, name) == ("cpu", "cross_entropy") else 2)


def test_another_layout_option_or_cotangent_is_another_call(place):
    where, device = place
    x, ones = leaf((4, 4), where), torch.ones(4, 4, dtype=torch.float64, device=where)
    for _ in range(4):
        for view in x, x.T, x[1:], x[:, 1:], x.flatten()[1:13].view(3, 4):
            for axis in 0, 1:
                y, expected = ours.log_softmax(view, axis, device=device), view.log_softmax(axis)
                assert_close(y, expected)
                for dy in (
                    expected.detach(),
                    ones[0, 0].expand_as(y),
                    torch._neg_view(view.detach()),
                ):
                    pair = (torch.autograd.grad(z, x, dy, retain_graph=True) for z in (y, expected))
                    assert_close(*pair)


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ({"axis": 1}, {"axis": True}),
        ({"axis": (1,)}, {"axis": (True,)}),
        ({"groups": 2}, {"groups": 2.0}),
        ({"temperature": 2.0}, {"temperature": -2.0}),
        ({"temperature": 2.0}, {"temperature": torch.nan}),
    ],
)
def test_bad_options_are_still_refused(place, good, bad):
    softmax = partial(ours.softmax, leaf(SHAPE, place[0]), device=place[1])
    for _ in range(2):
        softmax(**good)
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        softmax(**bad)


def test_a_tensor_that_is_read_as_a_number_is_read_each_time(place):
    where, device = place
    x = leaf(SHAPE, where)
    for cap in 1.0, 2.0, 3.0, 4.0:
        found = step(partial(ours.softmax, softcap=x.new_tensor(cap), device=device), x)
        assert_close(found, step(lambda x, cap=cap: (cap * (x / cap).tanh()).softmax(-1), x))


def test_equal_activations_give_equal_results(place):
    where, device = place
    divided, ones = cs.activation(lambda x, a=1.0: x / a), leaf(3, where).abs()
    for zero in -0.0, -0.0, 0.0:
        y = ours.activate(ones, cs.activation(divided, a=zero), device=device)
        assert y.tolist() == [torch.inf] * 3


def test_operands_that_were_one_tensor_may_part(place, plain_calls):
    where, device = place
    x, up = leaf(6, where), leaf(6, where, seed=1)
    gated = partial(ours.activate_gated, activation="silu", device=device)
    for pair in [(x, x)] * 3 + [(x, up)] * 4 + [(x, x)]:
        assert_close(step(gated, *pair), step(lambda x, up: functional.silu(x) * up, *pair))
    assert plain_calls.count("activate_gated") == 4


def test_a_replayed_call_has_second_derivatives_and_checkpoints(place):
    where, device = place
    softmax, x = partial(ours.softmax, temperature=0.7, device=device), leaf((2, 3), where)
    *_, expected = [step(softmax, x) for _ in range(3)]
    assert torch.autograd.gradgradcheck(softmax, x)
    assert_close(step(partial(checkpoint, softmax, use_reentrant=False), x), expected)


def test_no_tensor_outlives_its_call(place):
    where, device = place
    for _ in range(4):
        x = leaf(SHAPE, where)
        with torch.autograd.set_multithreading_enabled(False):  # A GPU's thread lets go late.
            found = step(partial(ours.softmax, device=device), x)
        alive = [weakref.ref(each.untyped_storage()) for each in (x, *found)]
        del x, found
        assert [each() for each in alive] == [None] * 3


def test_a_heads_traced_call_holds_no_earlier_chunk(place, monkeypatch):
    where, device = place
    loss, chunks = _chunked_head.cross_entropy, []

    def noted(logits, *rest, **options):
        assert not any(each() for each in chunks)
        chunks.append(weakref.ref(logits))
        return loss(logits, *rest, **options)

    monkeypatch.setattr(_chunked_head, "cross_entropy", noted)
    with torch.no_grad():
        layer = leaf((6, 2), where), leaf((3, 2), where), torch.arange(6, device=where) % 3
        for _ in range(2):
            ours.linear_cross_entropy(*layer, chunk=2, device=device)
    assert len(chunks) == 6


@pytest.mark.parametrize("where", GPUS)
def test_a_replayed_mean_counts_its_own_labels_on_its_own_stream(where):
    x, stream = leaf((3, 4), where), torch.cuda.Stream(where)
    for labels in [0, 1, 2], [3, -100, 0], [-100, -100, 1], [2, 2, 2], [1, 0, -100]:
        target = torch.tensor(labels, device=where)
        expected = step(partial(functional.cross_entropy, target=target), x)
        with cs.record() as launches:
            assert_close(step(partial(ours.cross_entropy, target=target), x), expected)
        assert [each.operation for each in launches[:2]] == ["labels_weight", "cross_entropy"]

        with torch.cuda.stream(stream):
            torch.cuda._sleep(10**7)
            found = ours.cross_entropy(x.detach() + 0, target).item()
        assert found == pytest.approx(expected[0].item(), rel=1e-10)
