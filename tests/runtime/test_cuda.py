"""What only the CUDA backend has. The kernels compile with no GPU present."""

import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from activation_reference import VALUES
from engines import CUDA, OPENCL, Engine
from planning import NVIDIA, problem_of
from reference import BFLOAT16, assert_right, logits

import clsoftmax as cs
from clsoftmax._backends.base import Target
from clsoftmax._core import operands
from clsoftmax._core.dtypes import DTYPES, FLOAT64
from clsoftmax._core.operation import OPERATIONS, extended, finishing, gathering
from clsoftmax._kernels.layout import lay_out, lay_out_elements
from clsoftmax._kernels.plan import plan
from clsoftmax._kernels.render import Variant, render
from clsoftmax._ops import logsumexp, loss, normalize, segments, sigmoid_cross_entropy, softmax
from clsoftmax._ops.activations.operations import operation_for

PLAIN = [op for op in OPERATIONS.values() if op.statistic and not op.parameters]
NAMED = OPERATIONS | vars(operands) | vars(loss)
FLOATS = [name for name, dtype in DTYPES.items() if dtype.is_float]
WALKS = {"short": (9, 10, 1), "ragged": (9, 4097, 1), "long": (9, 99999, 1), "across": (9, 99, 64)}
needs_nvrtc = pytest.mark.skipif(sys.platform == "darwin", reason="there is no CUDA for macOS")
needs_gpu = pytest.mark.skipif(not CUDA, reason="no CUDA device")


@pytest.fixture
def cubins(monkeypatch):
    """Calls on an OpenCL device's arrays are compiled for NVIDIA instead, and not launched."""
    from clsoftmax._backends.cuda.binaries import compile_cubin

    def compiled(source, _):
        found.append(compile_cubin(source, 90))
        assert found[-1].startswith(b"\x7fELF")
        return SimpleNamespace(source=source, max_group_size=1024)

    engine, found = Engine(OPENCL[0]), []
    monkeypatch.setattr(engine.context, "build", compiled)
    monkeypatch.setattr(engine.context, "kernels", {})
    monkeypatch.setattr(type(engine.context.adapter.own_queue()), "enqueue", lambda *_: None)
    with engine.disguised(**NVIDIA._replace(dialect="cuda")._asdict()):
        yield found


def activation_in(form, given):
    activation = cs.activation(given)
    return operation_for(form, activation._formula, len(activation._values))


def compiles(operation, dtypes, shape, capability=90, **others):
    from clsoftmax._backends.cuda.binaries import compile_cubin

    target = Target("cuda", False, 1024, 48 * 1024, 132, True, 32, capability, 65536)
    affine = ("limit", "lag")[: operation.limited * (1 + operation.has("lengths"))]
    strides = [(shape[1] * shape[2], shape[2], 1)] * (len(dtypes) + len(affine))
    layout = (
        lay_out(shape, (1,), strides, 0)
        if operation.statistic
        else lay_out_elements(shape, strides, 0)
    )
    problem = problem_of(operation, [*map(DTYPES.get, dtypes)], layout, **others)
    steps, scratch, _ = plan(problem, target)
    rest = bool(scratch), affine, len(layout.row_dims), len(layout.column_dims)
    variants = [Variant(target, problem.work.computation, g, (*own,), *rest) for g, _, own in steps]
    cubins = [compile_cubin(render(variant), capability) for variant in variants]
    return all(
        cubin.startswith(b"\x7fELF") and operation.name.encode() in cubin for cubin in cubins
    )


@pytest.mark.extra
@needs_nvrtc
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("operation", PLAIN, ids=lambda operation: operation.name)
def test_every_operation_dtype_and_walk_compiles(operation, dtype):
    for shape in WALKS.values():
        assert compiles(operation, [dtype] * len(operation.operands), shape)


@pytest.mark.extra
@needs_nvrtc
@pytest.mark.parametrize(
    ("base", "extras", "flags", "dtypes"),
    [
        (
            "softmax",
            "BIAS MASK LENGTHS TEMPERATURE",
            {"limited": True},
            "bfloat16 float32 bool int32 float64 float32",
        ),
        ("normalize", "", {"limited": True}, "float16 float16 float32"),
        ("entropy", "TEMPERATURE", {}, "bfloat16 bfloat16 float32"),
        ("log_softmax_backward", "MASK", {}, "float64 float64 bool float64"),
        ("ROW_LOSSES", "LABEL WEIGHT_TABLE", {}, "float16 int64 bfloat16 float32"),
        (
            "GRADIENT_AND_LOSSES",
            "LABEL TOTAL_WEIGHT",
            {},
            "bfloat16 int64 float64 bfloat16 float32",
        ),
        (
            "GRADIENT",
            "LABEL CLASS_WEIGHTS DLOSS",
            {"smoothed": True},
            "float32 int32" + 3 * " float32",
        ),
        ("GRADIENT", "PROBABILITIES", {"smoothed": True}, 3 * " float64"),
        ("LABELS_WEIGHT", "WEIGHT_TABLE", {}, "int64 float16 float64"),
        ("TOTAL_LOSS", "TOTAL_WEIGHT", {}, "float32 float64 float32"),
    ],
)
def test_masks_and_losses_compile(base, extras, flags, dtypes):
    base, *extras = (NAMED[name] for name in [base, *extras.split()])
    for shape in WALKS.values():
        assert compiles(extended(base, *extras, **flags), dtypes.split(), shape)


@pytest.mark.extra
@needs_nvrtc
@pytest.mark.parametrize(
    ("dtype", "length"), [("float32", 5000), (BFLOAT16, 64), ("float16", 999), ("float64", 5000)]
)
def test_the_kernels_for_tokens_compile(dtype, length, cubins):
    x = cs.to_device(np.ones((2, length), dtype), OPENCL[0])
    cs.sample(x, temperature=[1, 0], top_k=[1, 2], top_p=0.9, min_p=0.1, logprob="filtered")
    cs.filter_logits(x, top_k=3, logit_softcap=30, logit_bias=x, bitmask=np.int32([1]))
    cs.top_k(x, 8)
    cs.penalize(x, [1])
    assert len(cubins) == (7 if length > 4096 else 4)


@pytest.mark.extra
@needs_nvrtc
@pytest.mark.parametrize(
    ("dtype", "shape"), [("float32", (9, 10)), (BFLOAT16, (200, 50257)), ("float64", (9, 999))]
)
def test_logprobs_caps_sinks_and_windows_compile(dtype, shape, cubins):
    x, tokens = cs.to_device(np.ones(shape, dtype), OPENCL[0]), [1] * shape[0]
    logprobs, _ = cs.token_logprobs(x, tokens, logit_softcap=30, return_entropy=True)
    cs.token_logprobs_backward(logprobs, x, tokens, dentropy=1.0, logit_softcap=30)
    cs.cross_entropy_with_grad(x, tokens, logit_softcap=100, reduction="none")
    cs.softmax(x, causal=True, window=512, softcap=50, sink=tokens)
    cs.log_softmax_backward(x, x, causal=True, window=20000, softcap=50, x=x)
    assert len(cubins) >= 8


@needs_gpu
def test_a_graph_draws_anew_as_its_step_advances():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")
    rows = logits((4, 50257), scale=1)
    x, step = torch.tensor(rows, device="cuda"), torch.zeros((), dtype=torch.int64, device="cuda")
    cs.sample(x, top_p=0.9, seed=3, step=step)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        with pytest.raises(ValueError, match="seed=None"):
            cs.sample(x, top_p=0.9)
        tokens = cs.sample(x, top_p=0.9, seed=3, step=step)
        step += 1
    for number in range(3):
        graph.replay()
        expected = cs.sample(rows, top_p=0.9, seed=3, step=number, device="numpy")
        assert tokens.tolist() == expected.tolist()


@pytest.mark.extra
@needs_nvrtc
@pytest.mark.parametrize("phase", [gathering, finishing])
def test_the_phases_of_a_row_in_chunks_compile(phase):
    for operation in map(phase, [softmax.SOFTMAX, normalize.NORMALIZE]):
        for shape in WALKS.values():
            assert compiles(operation, ["float32"] * len(operation.operands), shape)


@pytest.mark.extra
@needs_nvrtc
@pytest.mark.parametrize("name", VALUES)
def test_every_activation_compiles(name):
    for dtype in FLOATS:
        assert compiles(activation_in("value", name), [dtype] * 2, WALKS["ragged"])
    # The slope from y is in the same source.
    assert compiles(activation_in("slope", name), ["float32"] * 3, WALKS["short"])


@pytest.mark.extra
@needs_nvrtc
@pytest.mark.parametrize("dtype", FLOATS)
def test_traced_gates_and_the_sigmoid_loss_compile(dtype):
    def formula(x, a=2):
        u = np.sin(x) ** a + np.expm1(x) / np.log1p(np.sqrt(abs(x))) + np.tanh(np.log(x))
        return np.where((x > 0) & (x < 1e300), np.minimum(u, np.exp(x)), -np.inf)

    assert compiles(activation_in("gated slopes", formula), [dtype] * 5, WALKS["ragged"])
    real = "float64" if dtype == "float64" else "float32"
    for span in operands.Span.ROW, operands.Span.ELEMENT:
        fused = sigmoid_cross_entropy.operation_for(True, span, "pos_weight")
        assert compiles(fused, [dtype, "bool", real, dtype, real], WALKS["ragged"])


@pytest.mark.extra
@needs_nvrtc
@pytest.mark.parametrize("dtype", FLOATS)
def test_segments_compile(dtype):
    assert compiles(segments.SEGMENT_SOFTMAX, [dtype, "int32", dtype], (1, 99999, 1))
    backward = extended(segments.SEGMENT_SOFTMAX_BACKWARD, operands.TEMPERATURE)
    assert compiles(backward, [dtype, dtype, "int32", dtype, dtype], (1, 99999, 8), accumulate=True)
    for operation in segments.SEGMENT_LOG_SOFTMAX, segments.SEGMENT_LOGSUMEXP:
        assert compiles(operation, [dtype, "int32", dtype], (1, 99999, 1))
    assert compiles(
        segments.SEGMENT_LOGSUMEXP_BACKWARD, [dtype, dtype, "int64", dtype], (1, 99999, 8)
    )


@pytest.mark.extra
@needs_nvrtc
@pytest.mark.parametrize("dtype", FLOATS)
def test_coefficients_compile(dtype):
    for operation in logsumexp.WITH_SIGN, logsumexp.WEIGHTED_BACKWARD:
        assert compiles(operation, [dtype] * 4, WALKS["ragged"])


@pytest.mark.extra
@needs_nvrtc
@pytest.mark.parametrize("capability", [75, 120])
def test_the_options_compile_for_old_and_new_cards(capability):
    shape, backward = WALKS["ragged"], softmax.SOFTMAX_BACKWARD
    for dtype in FLOATS:
        extreme = extended(backward, extreme_temperature=True)
        assert compiles(extreme, [dtype] * 3, shape, capability, accumulate=True)
        assert compiles(softmax.SOFTMAX, ["float64", dtype], shape, capability, real=FLOAT64)
    assert compiles(softmax.SOFTMAX, ["bfloat16"] * 2, (9, 50257, 1), capability)
    assert compiles(backward, ["float16", "bfloat16", "float32"], shape, capability)
    assert compiles(backward, ["int64", "bool", "float64"], shape, capability)


@needs_gpu
def test_cupy_arrays_run_on_the_current_stream():
    cupy = pytest.importorskip("cupy")
    data = logits((37, 203))
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.asarray(data)
        y = cs.softmax(x[::-1, 3:])
        assert type(y) is cupy.ndarray
        assert_right("softmax", y.get(), [data[::-1, 3:]])
        assert cs.log_softmax(x, 0, out=x) is x
        assert_right("log_softmax", x.get(), [data], 0)
        with pytest.raises(ValueError, match="out overlaps x"):
            cs.softmax(x[1:], out=x[:-1])


@needs_gpu
def test_another_dlpack_array_gives_the_small_array():
    cupy = pytest.importorskip("cupy")

    class Foreign:
        def __init__(self, data):
            self.__dlpack__, self.__dlpack_device__ = data.__dlpack__, data.__dlpack_device__

    data = logits((37, 203))
    y = cs.softmax(Foreign(cupy.asarray(data).T))
    assert type(y) is type(cs.to_device(data, "cuda:0"))
    assert (y.shape, y.dtype) == ((203, 37), np.float32)
    assert_right("softmax", cupy.from_dlpack(y).get(), [data.T])


@needs_gpu
def test_managed_memory_is_read_after_its_producers_stream():
    cupy = pytest.importorskip("cupy")
    data, stream = logits((37, 203)), cupy.cuda.Stream(non_blocking=True)
    x = cupy.ndarray(data.shape, data.dtype, cupy.cuda.malloc_managed(data.nbytes))
    source = cupy.asarray(data)
    wait = cupy.RawKernel(
        'extern "C" __global__ void wait() {'
        "    for (long long start = clock64(); clock64() - start < 500000000;);"
        "}",
        "wait",
    )
    managed = SimpleNamespace(__dlpack__=x.__dlpack__, __dlpack_device__=lambda: (13, 0))
    x.fill(0)
    cs.to_numpy(cs.softmax(managed))  # Builds the kernel.
    with stream:
        wait((1,), (1,), ())
        x[...] = source
        y = cs.softmax(managed)
    assert_right("softmax", cs.to_numpy(y), [data])


@needs_gpu
def test_a_jax_array_is_read_but_never_written(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    x = pytest.importorskip("jax.numpy").asarray(logits((37, 203)))
    assert_right("softmax", cs.to_numpy(cs.softmax(x)), [logits((37, 203))])
    with pytest.raises(TypeError, match="out must be an array to write into"):
        cs.softmax(x, out=x)


@needs_gpu
@pytest.mark.parametrize("current", ["none", "another"])
def test_a_call_runs_in_its_arrays_context_and_leaves_the_threads_alone(current):
    from cuda.bindings import driver

    data, seen = logits((37, 203)), []
    x = cs.to_device(data, "cuda:0")
    cs.softmax(x)

    def call():
        if current == "another":
            status, _ = driver.cuCtxCreate(None, 0, 0)
            assert not status
        before = driver.cuCtxGetCurrent()[1]
        seen.extend([cs.to_numpy(cs.log_softmax(cs.softmax(x))), cs.to_numpy(cs.softmax(x))])
        seen.append(driver.cuCtxGetCurrent()[1] == before)
        if current == "another":
            driver.cuCtxDestroy(before)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(call).result()
    assert seen[2]
    assert_right("softmax", seen[1], [data])
    assert_right("log_softmax", seen[0], [seen[1]])


@needs_gpu
def test_a_results_memory_is_used_again_but_never_while_another_library_has_it():
    cupy = pytest.importorskip("cupy")
    data = logits((37, 203))
    x = cs.to_device(data, "cuda:0")
    assert len({cs.softmax(x)._address for _ in range(20)}) == 1
    borrowed = cupy.from_dlpack(cs.softmax(x))
    for _ in range(20):
        cs.log_softmax(x)
    assert_right("softmax", borrowed.get(), [data])
