"""clsoftmax.torch, on the CPU and on each CUDA device."""

import inspect
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from engines import CUDA, OPENCL, Engine
from reference import logits
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional

import clsoftmax as cs
import clsoftmax.torch as ours

GPUS = [f"cuda:{i}" for i in range(len(CUDA))] if torch.cuda.is_available() else []
SHAPE = (2, 4, 6)


@pytest.fixture(params=["cpu", *GPUS])
def place(request):
    """Where tensors are, and the device for them. Small ones would go to NumPy."""
    able = [device for device in OPENCL if device.limits.float64] or ["numpy"]
    return request.param, able[0] if request.param == "cpu" else None


def leaf(shape, where, dtype=torch.float64, seed=0):
    values = logits(shape, np.float64, scale=1, seed=seed)
    return torch.tensor(values, dtype=dtype, device=where, requires_grad=True)


LEAKY = cs.activation("leaky", slope=0.2)
SNAKE = cs.activation(lambda x, a=0.4: x + np.sin(a * x) ** 2 / a)


def cases(where, device):
    """Our function, the same in PyTorch, and the tensors that have gradients."""
    x, bias = leaf(SHAPE, where), leaf((4, 1), where, seed=1) * leaf(6, where, seed=2)
    bias, target = bias.detach().requires_grad_(), x.detach().exp().requires_grad_()
    mask = torch.tensor([True, False, True, True, True, True], device=where)
    lengths, columns = torch.tensor([[6], [4]], device=where), torch.arange(6, device=where)
    keep = mask & (columns < lengths[..., None]) & torch.ones(4, 6, device=where).tril(2).bool()
    labels = torch.tensor([[0, 3, -100, 2, 1, 1]] * 2, device=where)
    weight = torch.tensor([1.0, 2, 3, 4], dtype=x.dtype, device=where)
    each_row = torch.linspace(0.5, 2, 12, dtype=x.dtype, device=where).reshape(2, 6)
    masks = {
        "temperature": 0.7,
        "mask": mask,
        "causal": "end",
        "lengths": lengths,
        "device": device,
    }
    loss = {"weight": weight, "label_smoothing": 0.1}

    binary = {"weight": each_row[:, None], "pos_weight": torch.arange(1.0, 7).to(x)}

    def masked(name):
        def finite(y):
            return y.where(keep, 0) if name == "log_softmax" else y

        return (
            lambda x, bias: finite(getattr(ours, name)(x, bias=bias, **masks)),
            lambda x, bias: finite(getattr(torch, name)((x / 0.7 + bias).where(keep, -np.inf), -1)),
            (x, bias),
        )

    return {
        **{name: masked(name) for name in ("softmax", "log_softmax", "logsumexp")},
        "entropy": (
            lambda x, bias: ours.entropy(x, 1, bias=bias, temperature=each_row, device=device),
            lambda x, bias: torch.special.entr((x / each_row[:, None] + bias).softmax(1)).sum(1),
            (x, bias),
        ),
        "tempered loss": (
            partial(ours.cross_entropy, axis=1, temperature=each_row, device=device),
            lambda x, target: functional.cross_entropy(x / each_row[:, None], target),
            (x, target),
        ),
        "groups": (
            partial(ours.softmax, axis=1, groups=2, device=device),
            lambda x: x.unflatten(1, (2, 2)).softmax(2).flatten(1, 2),
            (x,),
        ),
        "two axes": (
            partial(ours.logsumexp, axis=(0, 2), keepdims=True, device=device),
            partial(torch.logsumexp, dim=(0, 2), keepdim=True),
            (x,),
        ),
        "segments": (
            partial(ours.segment_softmax, offsets=[0, 2, 2, 6], device=device),
            lambda x: torch.cat([part.softmax(-1) for part in x.split([2, 4], -1)], -1),
            (x,),
        ),
        "labels": (
            partial(ours.cross_entropy, target=labels, axis=1, **loss, device=device),
            partial(functional.cross_entropy, target=labels, **loss),
            (x,),
        ),
        "probabilities": (
            partial(ours.cross_entropy, axis=1, **loss, device=device),
            partial(functional.cross_entropy, **loss),
            (x, target),
        ),
        "row losses": (
            partial(ours.cross_entropy, axis=1, **loss, reduction="none", device=device),
            partial(functional.cross_entropy, **loss, reduction="none"),
            (x, target),
        ),
        "biased activation": (
            lambda x, bias: ours.activate(x, LEAKY, bias=bias, device=device),
            lambda x, bias: functional.leaky_relu(x + bias, 0.2),
            (x, bias),
        ),
        "parameters made in the step": (
            lambda x: ours.activate(x, cs.activation("hardtanh", low=-0.5), device=device),
            partial(functional.hardtanh, min_val=-0.5),
            (x,),
        ),
        "traced and gated": (
            lambda x: ours.activate_gated(*x.chunk(2, -1), SNAKE, device=device),
            lambda x: (x[..., :3] + (0.4 * x[..., :3]).sin() ** 2 / 0.4) * x[..., 3:],
            (x,),
        ),
        **{
            f"sigmoid loss, {reduction}": (
                partial(ours.sigmoid_cross_entropy, **binary, reduction=reduction, device=device),
                partial(functional.binary_cross_entropy_with_logits, **binary, reduction=reduction),
                (x, target),
            )
            for reduction in ("mean", "none")
        },
        "activation": (
            lambda x: ours.activate(x.transpose(0, 2), "gelu", device=device),
            lambda x: functional.gelu(x.transpose(0, 2)),
            (x,),
        ),
    }


@pytest.fixture
def quick_place(place):
    """An operator does the same on any device, so a CPU's slow compiler need not see each."""
    where, device = place
    is_slow = isinstance(device, cs.Device) and Engine(device).on_a_cpu_driver
    return where, "numpy" if is_slow else device


@pytest.fixture(params=cases("cpu", None))
def case(request, place, quick_place):
    needs_kernels = request.param in ("softmax", "tempered loss", "labels")
    return cases(*place if needs_kernels else quick_place)[request.param]


def test_values_and_gradients_are_pytorchs(place, case):
    function, theirs, inputs = case
    y, expected = function(*inputs), theirs(*inputs)
    dy = leaf(y.shape, place[0], seed=3).detach()
    close = partial(torch.testing.assert_close, rtol=1e-10, atol=1e-15)
    close(y, expected)
    close(torch.autograd.grad(y, inputs, dy), torch.autograd.grad(expected, inputs, dy))
    assert torch.autograd.gradcheck(function, inputs)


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
    torch.compiler.reset()
    compiled = torch.compile(lambda *a: function(*a), fullgraph=True, backend="aot_eager")
    results = [f(*inputs) for f in (compiled, function)]
    traced, eager = ((y, *torch.autograd.grad(y.square().sum(), inputs)) for y in results)
    torch.testing.assert_close(traced, eager, rtol=0, atol=0)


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


def test_a_wider_result_has_a_gradient_of_the_logits_type(quick_place):
    where, device = quick_place
    x = leaf(SHAPE, where, torch.bfloat16)
    y = ours.log_softmax(x, dtype=torch.float32, device=device)
    expected = torch.log_softmax(x, -1, dtype=torch.float32)
    torch.testing.assert_close(y, expected)
    dy = leaf(SHAPE, where, torch.float32, seed=1).detach()
    torch.testing.assert_close(*(torch.autograd.grad(each, x, dy) for each in (y, expected)))
    assert ours.entropy(x, device=device).dtype == torch.float32


def test_the_signatures_are_the_plain_functions_less_out():
    assert {*ours.__all__} > {"softmax", "entropy", "cross_entropy", "activate"}
    for name in ours.__all__:
        plain, own = (inspect.signature(getattr(each, name)).parameters for each in (cs, ours))
        assert [*own] == [each for each in plain if each != "out"]
    x = torch.ones(3)
    for call in lambda: ours.softmax(x, out=x), lambda: ours.softmax(x, 0, axis=0), ours.softmax:
        with pytest.raises(TypeError, match="argument"):
            call()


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


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_traces_hold_the_operators(place):
    def function(x):
        return ours.softmax(x, device=place[1])

    example, x = (leaf((2, 3), place[0], seed=seed).detach() for seed in (0, 1))
    for traced in torch.jit.trace(function, example), make_fx(function)(example):
        torch.testing.assert_close(traced(x), x.softmax(-1))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_no_tensor_is_frozen_in_silence():
    x, one = torch.zeros(2), torch.ones((), requires_grad=True)
    with pytest.raises(ValueError, match="temperature is being traced"):
        torch.jit.trace(lambda x, t: ours.softmax(x, temperature=t), (x, one.detach()))
    with pytest.raises(ValueError, match=r"bias holds a tensor that requires a gradient.*stack"):
        ours.softmax(x, bias=[0.0, one])


def test_numpy_is_named_by_its_device():
    assert ours.softmax(torch.zeros(2), device=cs.devices()[-1]).tolist() == [0.5, 0.5]


def test_bad_arguments_are_named():
    x = leaf((2, 3), "cpu")
    with pytest.raises(ValueError, match="label 3"):
        ours.cross_entropy(x, torch.tensor([0, 3]))
    with pytest.raises(TypeError, match="mask has dtype float64"):
        ours.softmax(x, mask=x.detach())
    with pytest.raises(cs.DeviceError, match="no device '99'"):
        ours.softmax(x, device=99)
    with pytest.raises(ValueError, match="weight requires a gradient"):
        ours.cross_entropy(x, [0, 1], weight=x[0])
    for function in ours.softmax, cs.softmax:
        with pytest.raises(
            ValueError, match=r"temperature requires a gradient.*divide x by it instead$"
        ):
            function(x.detach(), temperature=x[0, 0].exp())
    with pytest.raises(TypeError, match="keepdims must be"):
        ours.logsumexp(x, keepdims="no")
    with pytest.raises(TypeError, match=r"numpy\.ma"):
        ours.softmax(x, bias=[np.ma.masked_less([1.0, 2, 3], 2)] * 2)
    with pytest.raises(ValueError, match="reduction='None'"):
        ours.cross_entropy(x, [0, 1], reduction=None)
    wrong = {"temperature": "a", "axis": 1.0, "groups": True, "causal": None}
    for name, value in wrong.items():
        with pytest.raises(TypeError, match=f"{name} must be"):
            ours.softmax(x, **{name: value})
    with pytest.raises(TypeError, match=r"numpy\.ma"):
        ours.softmax(x, mask=np.ma.array([True] * 3))
    with pytest.raises(ValueError, match=r"use clsoftmax\.torch"):
        cs.cross_entropy(x, [0, 1])


def test_forward_mode_and_second_derivatives_are_refused():
    x = leaf((2, 3), "cpu")
    with pytest.raises(ValueError, match="no forward mode"):
        torch.func.jvp(ours.softmax, (x,), (x,))
    (dx,) = torch.autograd.grad(ours.softmax(x)[0, 0], x, create_graph=True)
    with pytest.raises(RuntimeError, match="softmax_backward"):
        dx.sum().backward()


def test_pytorch_and_dask_are_optional():
    script = (
        "import sys, clsoftmax; clsoftmax.softmax([1]); print({'torch', 'dask'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
