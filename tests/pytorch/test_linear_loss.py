"""A linear layer and its loss, in chunks. `torch_cases.py` has its transforms and routes."""

import doctest
from functools import partial
from itertools import accumulate

import pytest
import torch
from torch.nn import functional
from torch_cases import assert_close, leaf

import clsoftmax.torch as ours

ROWS, FEATURES, CLASSES = (3, 11), 8, 50


def layer_on(where, dtype=torch.float64):
    shapes = (*ROWS, FEATURES), (CLASSES, FEATURES), (CLASSES,)
    return [leaf(shape, where, dtype, seed) for seed, shape in enumerate(shapes)]


def labels_on(where):
    labels = torch.arange(33, device=where).reshape(ROWS) * 7 % CLASSES
    return labels.where(labels % 5 != 1, -100)


def our_loss(hidden, classes, bias, labels, chunk=7, **options):
    return ours.linear_cross_entropy(
        hidden, classes, labels, linear_bias=bias, chunk=chunk, **options
    )


def their_loss(hidden, classes, bias, labels, **options):
    logits = functional.linear(hidden, classes, bias)
    return functional.cross_entropy(logits.movedim(-1, 1), labels, **options)


def with_gradients(loss, layer, scale=1.0):
    """Each row's loss gets another upstream gradient."""
    upstream = torch.linspace(-3, 2, loss.numel()).reshape(loss.shape).to(loss) * scale
    return loss, *torch.autograd.grad(loss, layer, upstream)


def error_of(found, exact):
    return ((found.double() - exact).norm() / exact.norm()).item()


@pytest.mark.parametrize("chunk", [1, 7, None])
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_every_reduction_and_upstream_gradient(quick_place, reduction, chunk):
    where, device = quick_place
    layer, labels = layer_on(where), labels_on(where)
    weight = torch.linspace(0.5, 2, CLASSES, dtype=torch.float64, device=where)
    options = {"reduction": reduction, "weight": weight, "label_smoothing": 0.1}
    found = our_loss(*layer, labels, chunk, **options, device=device)
    expected = their_loss(*layer, labels, **options)
    assert_close(with_gradients(found, layer), with_gradients(expected, layer))
    with torch.no_grad():
        assert_close(our_loss(*layer, labels, chunk, **options, device=device), expected)


@pytest.mark.parametrize("learning", range(3))
def test_each_operand_may_learn_alone_and_be_asked_twice(learning):
    layer = [each.requires_grad_(i == learning) for i, each in enumerate(layer_on("cpu"))]
    found, expected = (loss(*layer, labels_on("cpu")) for loss in (our_loss, their_loss))
    for scale in 3, 5:
        gradient = partial(torch.autograd.grad, inputs=layer[learning], retain_graph=True)
        assert_close(gradient(found * scale), gradient(expected * scale))


@pytest.mark.parametrize("reduction", ["mean", "none"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_autocast_is_as_accurate_as_with_pytorchs(quick_place, dtype, reduction):
    where, device = quick_place
    layer, wide, labels = layer_on(where, torch.float32), layer_on(where), labels_on(where)
    exact = with_gradients(their_loss(*wide, labels, reduction=reduction), wide)
    with torch.autocast(layer[0].device.type, dtype):
        found = our_loss(*layer, labels, 1, reduction=reduction, device=device)
        theirs = their_loss(*layer, labels, reduction=reduction)
    results = with_gradients(found, layer), with_gradients(theirs, layer), exact
    for own, other, right in zip(*results, strict=True):
        assert own.dtype == torch.float32
        assert error_of(own, right) <= 1.5 * error_of(other, right) + torch.finfo(dtype).eps / 4


def test_a_scaled_float16_loss_keeps_gradients_that_would_underflow():
    layer, labels = layer_on("cpu", torch.float16), labels_on("cpu")
    wide = [each.detach().double().requires_grad_() for each in layer]
    weight = torch.full([CLASSES], 2.0**-26)
    found = our_loss(*layer, labels, weight=weight, reduction="sum")
    exact = their_loss(*wide, labels, weight=weight.double(), reduction="sum")
    results = with_gradients(found, layer, 2.0**24), with_gradients(exact, wide, 2.0**24)
    assert max(map(error_of, *results)) < 0.01


@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_it_holds_one_chunk_of_logits(reduction):
    hidden, classes = leaf((1024, 4), "cpu", torch.float32), leaf((500, 4), "cpu", torch.float32)
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        labels = torch.zeros(1024, dtype=torch.int64)
        our_loss(hidden, classes, None, labels, 128, reduction=reduction).sum().backward()
    events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
    peak = max(accumulate(event.nbytes() for event in events if event.name() == "[memory]"))
    assert 1 <= peak / (128 * 500 * 4) < 1.5


def test_a_mean_computes_its_logits_once():
    layer = layer_on("cpu")
    with torch.autograd.profiler.profile() as profile:
        our_loss(*layer, labels_on("cpu"), 11).backward()
    assert [event.name for event in profile.function_events].count("aten::linear") == 3


def test_a_mean_compiles_to_one_graph():
    layer, labels = layer_on("cpu"), labels_on("cpu")
    compiled = torch.compile(our_loss, fullgraph=True, dynamic=True, backend="aot_eager")
    found, expected = (loss(*layer, labels) for loss in (compiled, their_loss))
    assert_close(with_gradients(found, layer), with_gradients(expected, layer))


def test_a_mean_has_no_second_derivative():
    layer = layer_on("cpu")
    gradients = torch.autograd.grad(our_loss(*layer, labels_on("cpu")), layer, create_graph=True)
    with pytest.raises(NotImplementedError, match="no second derivative"):
        gradients[1].square().sum().backward()


@pytest.mark.parametrize("rows", [0, 11])
def test_no_labels_that_count_give_nan_and_no_gradient(rows):
    hidden, *others = layer_on("cpu")
    loss = our_loss(hidden[0, :rows], *others, torch.full([rows], -100))
    assert loss.isnan()
    assert not any(each.any() for each in torch.autograd.grad(loss, [hidden, *others]))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"chunk": 0}, ValueError, "chunk=0"),
        ({"labels": labels_on("cpu").T}, ValueError, r"labels of shape \(3, 11\)"),
        ({"labels": labels_on("cpu") % CLASSES + 1}, ValueError, "is the label 50"),
        ({"classes": torch.ones(FEATURES, CLASSES)}, ValueError, "linear_weight has shape"),
        ({"bias": torch.ones(1)}, ValueError, "linear_bias has shape"),
        ({"bias": torch.ones(CLASSES)}, TypeError, "linear_bias has dtype"),
        ({"hidden": [[1.0]]}, TypeError, "hidden must be"),
        ({"reduction": "max"}, ValueError, "reduction"),
        ({"dtype": torch.int32}, TypeError, "dtype must be"),
        ({"ignore_index": None}, TypeError, "ignore_index must be"),
        ({"temperature": torch.ones(5)}, ValueError, "temperature has shape"),
    ],
)
def test_bad_arguments_are_named(changes, error, message):
    given = dict(zip(["hidden", "classes", "bias"], layer_on("cpu"), strict=True))
    with pytest.raises(error, match=message):
        our_loss(**given | {"labels": labels_on("cpu")} | changes)


def test_its_example():
    (example,) = doctest.DocTestFinder().find(ours.linear_cross_entropy, module=False, globs={})
    assert doctest.DocTestRunner(verbose=False).run(example) == (0, 4)
