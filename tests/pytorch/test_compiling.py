"""The operators: under torch.compile, in traces and in CUDA graphs."""

import numpy as np
import pytest
import torch
from torch._dynamo import compiled_autograd
from torch._dynamo.testing import CompileCounterWithBackend
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch_cases import GPUS, SHAPE, assert_close, leaf

import clsoftmax as cs
import clsoftmax.torch as ours


@pytest.fixture(autouse=True)
def _fresh_compiler():
    torch.compiler.reset()


def test_opcheck(case):
    class Recorder(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if getattr(function, "namespace", None) == "clsoftmax":
                calls.append((function, args))
            return function(*args, **kwargs or {})

    function, _, inputs = case
    calls = []
    with Recorder():
        function(*inputs)
    ((operator, arguments),) = calls
    leaves = [
        a.detach().requires_grad_(a.requires_grad) if torch.is_tensor(a) else a for a in arguments
    ]
    assert set(torch.library.opcheck(operator, tuple(leaves)).values()) == {"SUCCESS"}


def test_each_function_traces_without_a_break(case):
    function, _, inputs = case
    compiled = torch.compile(
        lambda *a: function(*a), fullgraph=True, dynamic=True, backend="aot_eager"
    )
    results = [f(*inputs) for f in (compiled, function)]
    traced, eager = ((y, *torch.autograd.grad(y.square().sum(), inputs)) for y in results)
    torch.testing.assert_close(traced, eager, rtol=0, atol=0)


def test_a_compiled_step_may_draw_with_the_plain_functions():
    def draw(x, seed):
        return cs.sample(cs.filter_logits(2 * x, top_k=500), top_p=0.9, seed=seed, step=0)

    x, compiled = torch.zeros(8, 1000), torch.compile(draw, backend="eager")
    assert compiled(x, 1).tolist() == draw(x, 1).tolist()
    assert compiled(x, None).tolist() != compiled(x, None).tolist()


def step(scores, values, labels, device=None):
    attention = ours.softmax(scores, temperature=8.0, causal=True, device=device)
    hidden = ours.activate(attention @ values, "silu", device=device)
    return ours.cross_entropy(hidden, labels, z_loss=1e-3, device=device)


def step_in_float64(scores, values, labels):
    keep = torch.ones_like(scores, dtype=bool).tril()
    hidden = functional.silu(
        (scores.double() / 8).where(keep, -np.inf).softmax(-1) @ values.double()
    )
    return functional.cross_entropy(hidden, labels) + 1e-3 * hidden.logsumexp(-1).square().mean()


def batch(rows, classes, where, seed=0):
    scores = leaf((rows, rows), where, torch.float32, seed)
    values = leaf((rows, classes), where, torch.float32, seed + 1)
    return scores, values, (torch.arange(rows, device=where) + seed) % classes


def assert_step_right(loss, gradients, inputs):
    expected = step_in_float64(*inputs)
    torch.testing.assert_close(loss.double(), expected, rtol=1e-5, atol=0)
    for ours_, theirs in zip(gradients, torch.autograd.grad(expected, inputs[:2]), strict=True):
        assert (ours_ - theirs).abs().max() < 1e-4 * theirs.abs().max()


def test_a_backward_pass_may_run_inside_a_compiled_function():
    x = leaf((2, 3), "cpu")
    y = ours.softmax(x)
    torch.compile(lambda: (y + ours.softmax(x)).square().sum().backward(), backend="eager")()
    assert_close(x.grad, torch.autograd.grad((2 * x.softmax(-1)).square().sum(), x)[0])


def test_compiled_autograd_takes_a_backward_pass_whole():
    enable = getattr(compiled_autograd, "_enable", None) or compiled_autograd.enable
    x = leaf((2, 3), "cpu")
    total = ours.softmax(x, temperature=2.0).square().sum()
    with enable(torch.compile(backend="aot_eager", fullgraph=True)):
        total.backward()
    assert_close(x.grad, torch.autograd.grad((x / 2).softmax(-1).square().sum(), x)[0])


def test_a_compiled_step_is_one_graph(place):
    compiled = torch.compile(step, fullgraph=True)
    for rows in 5, 9:  # The second makes the shapes dynamic.
        inputs = batch(rows, 7, place[0])
        loss = compiled(*inputs, place[1])
        assert_step_right(loss, torch.autograd.grad(loss, inputs[:2]), inputs)


@pytest.mark.parametrize("where", GPUS)
@pytest.mark.parametrize("classes", [7, 50257], ids=["registers", "exchange"])
def test_a_cuda_graph_replays_on_new_values(where, classes):
    def run():
        loss = step(*inputs)
        return loss.detach(), torch.autograd.grad(loss, inputs[:2])

    with torch.cuda.device(where):
        inputs, graph, stream = (
            batch(64, classes, where),
            torch.cuda.CUDAGraph(),
            torch.cuda.Stream(),
        )
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            run()  # Builds the kernels.
        torch.cuda.synchronize()
        with torch.cuda.graph(graph):
            results = run()
        for seed in 5, 9:
            fresh = batch(64, classes, where, seed)
            for old, new in zip(inputs, fresh, strict=True):
                old.detach().copy_(new.detach())
            graph.replay()
            assert_step_right(*results, fresh)


@pytest.mark.parametrize("where", GPUS)
def test_a_cuda_graph_refuses_operands_on_the_host(where):
    x = torch.ones(2, 3, device=where)
    with torch.cuda.device(where), torch.cuda.graph(torch.cuda.CUDAGraph()):
        x += 1
        with pytest.raises(ValueError, match="operands on the host"):
            ours.softmax(x, lengths=[1, 2])


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_traces_hold_the_operators(place):
    def function(x):
        return ours.softmax(x, device=place[1])

    example, x = (leaf((2, 3), place[0], seed=seed).detach() for seed in (0, 1))
    for traced in torch.jit.trace(function, example), make_fx(function)(example):
        torch.testing.assert_close(traced(x), x.softmax(-1))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_no_tensor_is_frozen_in_silence():
    x, one = leaf(2, "cpu").detach(), torch.ones((), requires_grad=True)
    traced = torch.jit.trace(lambda x, t: ours.softmax(x, temperature=t), (x, one.detach()))
    assert_close(traced(x, torch.tensor(4.0)), (x / 4).softmax(0))
    with pytest.raises(ValueError, match=r"bias holds a tensor that requires a gradient.*stack"):
        ours.softmax(x, bias=[0.0, one])


@pytest.mark.parametrize("dynamic", [None, True])
@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_new_numbers_compile_nothing(quick_place, backend, dynamic):
    where, device = quick_place
    x, labels = leaf((4, 6), where), torch.tensor([0, 5, 2, 2], device=where)

    def loss(x, temperature, smoothing, z_loss):
        hidden = ours.log_softmax(x, temperature=temperature, device=device)
        options = {"label_smoothing": smoothing, "z_loss": z_loss, "device": device}
        return ours.cross_entropy(hidden, labels, temperature=temperature, **options)

    counter = CompileCounterWithBackend(backend)
    compiled = torch.compile(loss, fullgraph=True, backend=counter, dynamic=dynamic)
    counts = []
    for numbers in (0.7, 0.1, 0.01), (0.8, 0.2, 0.02), (0.9, 0.3, 0.03), (1.0, 0.0, 0.0):
        found, expected = compiled(x, *numbers), loss(x, *numbers)
        assert_close(
            (found, *torch.autograd.grad(found, x)),
            (expected, *torch.autograd.grad(expected, x)),
            rtol=0,
            atol=0,
        )
        counts.append(counter.frame_count)
    # Unless told otherwise, PyTorch takes a number as a constant until it has seen it change.
    if hasattr(torch.fx.experimental.symbolic_shapes, "has_static_value"):
        assert counts[-1] == counts[0 if dynamic else 1]


def test_a_new_temperature_in_a_tensor_compiles_nothing(quick_place):
    where, device = quick_place
    x, counter = leaf(SHAPE, where), CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(ours.softmax, fullgraph=True, backend=counter)
    for value in 0.5, 2.0, 3.0:
        temperature = torch.tensor(value)
        assert_close(compiled(x, temperature=temperature, device=device), (x / value).softmax(-1))
    assert counter.frame_count == 1


def test_operands_on_the_host_are_kept_out_of_compiled_cuda_graphs():
    def overload(**options):
        graph = make_fx(lambda x: ours.softmax(x, **options))(
            torch.empty(2, 3, device="meta")
        ).graph
        return next(node.target for node in graph.nodes if "softmax" in str(node.target))

    if unsafe := getattr(torch.Tag, "cudagraph_unsafe", None):
        assert unsafe in overload(temperature=torch.tensor(2.0)).tags
        assert unsafe in overload(lengths=[1, 2]).tags
        assert unsafe not in overload(temperature=2.0).tags
        x, z_loss = torch.empty(2, 3, device="meta"), torch.empty((), device="meta")
        graph = make_fx(lambda x, z: ours.cross_entropy(x, x, z_loss=z))(x, z_loss).graph
        assert any(unsafe in getattr(node.target, "tags", ()) for node in graph.nodes)


@pytest.mark.skipif(torch.__version__ < "2.5", reason="there any vmap fixes its sizes")
def test_new_sizes_compile_nothing():
    def loss(x, bias, weight, labels):
        each = torch.vmap(lambda row: ours.softmax(row, bias=bias))(x)
        return ours.cross_entropy(each, labels, weight=weight)

    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(loss, fullgraph=True, backend=counter, dynamic=True)
    for size in 3, 4, 5:
        x, weight = leaf((size, size + 4), "cpu"), torch.ones(size + 4).double().requires_grad_()
        inputs = x, x[0].detach().clone(), weight, torch.arange(size)
        assert_close(*(torch.autograd.grad(f(*inputs), (x, weight)) for f in (compiled, loss)))
    assert counter.frame_count == 1


@pytest.mark.parametrize("where", GPUS)
def test_a_graph_that_pytorch_captures_follows_a_new_temperature(where):
    x = leaf((8, 100), where).detach()
    compiled = torch.compile(
        lambda x, t: ours.softmax(x + 1, temperature=t), mode="reduce-overhead"
    )
    for temperature in np.linspace(0.5, 2, 8).tolist():
        assert_close(compiled(x, temperature), (x / temperature).softmax(-1))


def test_transforms_compile(quick_place):
    where, device = quick_place
    x, labels = leaf((4, 6), where).detach(), torch.tensor([0, 5, 2, 2], device=where)

    def gradients(loss):
        return lambda x: torch.vmap(torch.func.grad(loss))(x, labels)

    function = gradients(lambda row, label: ours.cross_entropy(row, label, device=device))
    found = torch.compile(function, fullgraph=True, backend="aot_eager")(x)
    assert_close(found, x.softmax(-1) - functional.one_hot(labels, 6))


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_model_trains(strict):
    x, model = leaf(SHAPE, "cpu"), torch.nn.Sequential(ours.Activation("silu"), ours.Softmax(1))
    found = torch.export.export(model, (x.detach(),), strict=strict).module()(x)
    expected = functional.silu(x).softmax(1)
    assert_close(*((y, *torch.autograd.grad(y.square().sum(), x)) for y in (found, expected)))
