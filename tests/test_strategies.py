"""Each strategy below, at and above each of its thresholds, and the planner on its own."""

import numpy as np
import pytest
from engines import COMPILING, LARGE_GPU, OPENCL, SMALL_GPU, Engine
from reference import inputs_for, logits

import clsoftmax as cs
from clsoftmax import _operations as operations
from clsoftmax._backends.base import Target
from clsoftmax._dtypes import BFLOAT16, FLOAT32, FLOAT64
from clsoftmax._kernels.layout import lay_out
from clsoftmax._kernels.plan import plan
from clsoftmax._kernels.plan import thresholds as limits
from clsoftmax._kernels.plan.model import Problem

NVIDIA = Target("opencl", False, 1024, 48 * 1024, 132, True, 32, 90, 65536)
MOBILE = Target("opencl", False, 64, 16 * 1024, 4, False)
each_device = pytest.mark.parametrize("device", COMPILING, ids=lambda d: f"{d.backend}{d.index}")


def geometry(shape, axis=1, target=NVIDIA, dtype=FLOAT32, misalignments=(0, 0)):
    strides = tuple(int(np.prod(shape[i + 1 :])) for i in range(len(shape)))
    layout = lay_out(shape, (axis,), [strides] * 2, lead=0)
    problem = Problem(operations.SOFTMAX, layout, (dtype, dtype), misalignments)
    return plan(problem, target).steps[0].geometry


def thresholds(lengths, geometry_of):
    """The lengths after which the plan changes."""
    plans = [geometry_of(length) for length in lengths]
    return [lengths[i] for i in range(len(plans) - 1) if plans[i] != plans[i + 1]]


ALONG = thresholds(
    [*range(4, 256, 4), *range(256, 60000, 256)], lambda length: geometry((5, length))
)
ACROSS = thresholds(range(2, 100), lambda length: geometry((2, length, 50), target=MOBILE))


@each_device
@pytest.mark.parametrize("threshold", ALONG)
def test_gpu_thresholds_along_rows(device, threshold):
    with Engine(device, disguise=LARGE_GPU).disguised() as engine:
        for length in threshold - 1, threshold, threshold + 1, threshold + 4:
            engine.check("softmax", [logits((5, length))])


@each_device
@pytest.mark.parametrize("threshold", ACROSS)
def test_gpu_thresholds_across_rows(device, threshold):
    with Engine(device, disguise=SMALL_GPU).disguised() as engine:
        for length in threshold - 1, threshold, threshold + 1:
            engine.check("softmax", [logits((2, length, 50))], axis=1)


@each_device
@pytest.mark.parametrize(
    ("name", "dtype", "length"),
    [
        ("softmax", "bfloat16", 50257),
        ("softmax_backward", "bfloat16", 16384),
        ("log_softmax", "float64", 16000),
    ],
)
def test_rows_that_fill_the_registers(device, name, dtype, length, caplog):
    rows = device.limits.compute_units + 3  # Some have a later row to prefetch.
    with Engine(device, disguise=LARGE_GPU).disguised() as engine:
        with caplog.at_level("DEBUG", "clsoftmax"):
            engine.check(name, inputs_for(name, logits((rows, length), dtype)))
        assert "registers strategy" in caplog.text or device.limits.max_group_size < 1024


@each_device
def test_streamed_rows_that_end_at_a_tile(device):
    tile = SMALL_GPU["max_group_size"] * limits.WORDS_PER_LANE
    with Engine(device, disguise=SMALL_GPU).disguised() as engine:
        for tiles in 2, 3, 4:
            for excess in -4, -1, 0, 1, 4:
                engine.check("softmax", [logits((5, tiles * tile + excess))])


@pytest.mark.parametrize("name", ["softmax", "logsumexp_backward"])
def test_cpu_thresholds(opencl_device, name):
    if opencl_device.kind != "cpu":
        pytest.skip("the CPU strategy is for CPUs")
    engine = Engine(opencl_device)
    kept = min(opencl_device.limits.local_memory // 2, limits.MAX_KEPT_BYTES)
    run = 16 * limits.VECTOR_BYTES
    for size in limits.VECTOR_BYTES, run, limits.BLOCK_BYTES, 2 * limits.BLOCK_BYTES, kept:
        for excess in -1, 0, 1:
            along = logits((3, size // 4 + excess))
            engine.check(name, inputs_for(name, along))
            across = logits((max(size // limits.VECTOR_BYTES + excess, 1), 33))
            engine.check(name, inputs_for(name, across, 0), axis=0)


def test_the_thresholds_cover_every_gpu_strategy():
    assert len(ALONG) > 15
    assert geometry((5, ALONG[-1])).strategy == "registers"
    assert geometry((5, ALONG[-1] + 4)).strategy == "streamed"
    assert geometry((2, ACROSS[-1] + 1, 50), target=MOBILE).strategy == "streamed"


@pytest.mark.parametrize("dtype", [BFLOAT16, FLOAT32], ids=lambda dtype: dtype.name)
@pytest.mark.parametrize("length", [128, 1000, 1001, 32768, 50257])
def test_rows_that_fit_are_read_once_with_16_byte_accesses(dtype, length):
    chosen = geometry((100, length), dtype=dtype)
    assert (chosen.strategy, chosen.width * dtype.itemsize) == ("registers", 16)


def test_packs_narrow_to_the_alignment_that_the_arrays_share():
    widths = [geometry((9, 1024), misalignments=pair).width for pair in [(4, 4), (8, 0), (4, 0)]]
    assert widths == [4, 2, 1]


@pytest.mark.parametrize("target", [NVIDIA, MOBILE, MOBILE._replace(max_group_size=1)])
@pytest.mark.parametrize("dtype", [BFLOAT16, FLOAT32, FLOAT64], ids=lambda dtype: dtype.name)
def test_plans_fit_the_device_and_hold_the_row(target, dtype):
    for length in np.unique(np.geomspace(1, 2**21, 300).astype(int)).tolist():
        for shape in (7, length), (7, length, 100):
            g = geometry(shape, target=target, dtype=dtype)
            assert g.lanes <= g.group_size <= target.max_group_size
            if g.strategy == "registers":
                assert g.lanes * (g.packs * g.width + g.singles) >= length


def test_rows_are_prefetched_only_where_the_cache_has_room():
    assert geometry((999, 32768), dtype=BFLOAT16).rows_ahead == NVIDIA.compute_units
    assert not geometry((999, 32768), dtype=FLOAT32).rows_ahead
    assert not geometry((999, 4096), dtype=BFLOAT16).rows_ahead
    assert not geometry((999, 32768), dtype=BFLOAT16, target=NVIDIA._replace(ptx=86)).rows_ahead


def test_many_lengths_share_few_kernels():
    lengths = np.random.default_rng(0).integers(2, 2**16, 1000).tolist()
    assert len({geometry((100, length)) for length in lengths}) <= 36


@each_device
def test_a_kernel_is_built_once(device, monkeypatch):
    context = Engine(device).context
    cs.softmax(logits((3, 1000)), device=device)
    monkeypatch.setattr(context, "build", lambda *_: pytest.fail("built again"))
    cs.softmax(logits((50, 1004)), temperature=2, device=device)


def test_a_kernel_with_a_lower_group_limit_is_planned_again(monkeypatch):
    with Engine(OPENCL[-1], disguise=SMALL_GPU).disguised() as engine:
        build = engine.context.build

        def build_with_low_limit(source, name):
            kernel = build(source, name)
            kernel.max_group_size = 20
            return kernel

        monkeypatch.setattr(engine.context, "kernels", {})
        monkeypatch.setattr(engine.context, "build", build_with_low_limit)
        engine.check("softmax", [logits((37, 203))])
        assert [variant.geometry.group_size for variant in engine.context.kernels] == [64, 16]
