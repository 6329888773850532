"""The planner on its own."""

from itertools import product

import numpy as np
import pytest
from planning import CPU, MOBILE, NVIDIA, geometry, problem_of, softmax_plan

from clsoftmax._core.dtypes import BFLOAT16, FLOAT32, FLOAT64, INT64
from clsoftmax._core.operation import extended
from clsoftmax._kernels.layout import lay_out
from clsoftmax._kernels.plan import plan
from clsoftmax._ops import loss
from clsoftmax._ops.softmax import SOFTMAX

LENGTHS = np.unique(np.geomspace(2, 2**24, 400).astype(int)).tolist()
each_dtype = pytest.mark.parametrize("dtype", [BFLOAT16, FLOAT32, FLOAT64], ids=lambda d: d.name)


@each_dtype
@pytest.mark.parametrize(
    ("misalignments", "longest"), [((0, 0), 2**20), ((8, 8), 2**20), ((8, 0), 2**14)], ids=str
)
def test_rows_are_read_once_with_16_byte_accesses(dtype, misalignments, longest):
    for length in (length for length in LENGTHS if length <= longest):
        (step,) = softmax_plan((100, length), NVIDIA, dtype, misalignments).steps
        assert step.geometry.width * dtype.itemsize == 16, length


SHARING = MOBILE._replace(max_group_size=256, compute_units=64, shares_local_memory=True)
AS_INTEL = SHARING._replace(local_memory=2**16, wave=8, subgroups=True, few_registers=True)


@pytest.mark.parametrize("target", [SHARING, SHARING._replace(local_memory=2**15), AS_INTEL])
@each_dtype
def test_large_statistics_may_leave_no_room_for_an_exchange(target, dtype):
    operation = extended(loss.GRADIENT, loss.LABEL)
    for length, after in product(LENGTHS[::4], (1, 3, 256)):
        strides = length * after, after, 1
        layout = lay_out((2, length, after), (1,), [strides, (after, 0, 1), strides], lead=0)
        step = plan(problem_of(operation, (dtype, INT64, dtype), layout), target).steps[0]
        assert step.groups > 0, (length, after)


@pytest.mark.parametrize(
    "target", [NVIDIA, MOBILE, MOBILE._replace(max_group_size=1), SHARING, AS_INTEL]
)
@each_dtype
def test_plans_fit_the_device_and_hold_the_row(target, dtype):
    beside_thresholds = [
        n * 2**k + by for n in (2, 3) for k in range(7, 15) for by in (-1, 0, 1, 4)
    ]
    for length in [*range(2, 260), *beside_thresholds, *LENGTHS]:
        for shape in (7, length), (7, length, 3), (7, length, 100), (2, length, 256):
            step = softmax_plan(shape, target, dtype).steps[0]
            g = step.geometry
            assert g.lanes <= g.group_size <= target.max_group_size
            tile = g.lanes * (g.packs * g.width // g.depth + g.scalars)
            tiles = step.sizes.get("chunks", 1) * step.sizes.get("chunk_tiles", g.held_tiles or 1)
            assert (g.lanes * g.scalars if g.strategy == "slabs" else tiles * tile) >= length
            assert g.sure_accesses * g.lanes <= length


@pytest.mark.parametrize("target", [NVIDIA, CPU])
@each_dtype
@pytest.mark.parametrize(("after", "percent"), [(1, 1), (50, 2), (64, 2)])
def test_scratch_memory_is_a_small_share_of_a_large_input(target, dtype, after, percent):
    for length in LENGTHS:
        shape = max(2**26 // length // after, 1), length, after
        scratch = softmax_plan(shape, target, dtype).scratch_bytes
        assert scratch < np.prod(shape) * dtype.itemsize * percent / 100, shape


def test_a_loss_reads_its_logits_once_and_needs_under_a_hundredth_more_memory():
    operation = extended(loss.GRADIENT_AND_LOSSES, loss.LABEL)
    dtypes, rows = (BFLOAT16, INT64, BFLOAT16, FLOAT32), 8192
    for classes in (length for length in LENGTHS if 1000 < length <= 2**20):
        layout = lay_out((rows, classes), (1,), [(classes, 1), (1, 0)] * 2, lead=0)
        steps, scratch, _ = plan(problem_of(operation, dtypes, layout), NVIDIA)
        assert len(steps) == 1, classes
        assert scratch + rows * FLOAT32.itemsize < rows * classes * BFLOAT16.itemsize / 100


@pytest.mark.parametrize("target", [NVIDIA, CPU])
def test_one_long_row_is_spread_over_the_device(target):
    steps = softmax_plan((1, 2**24), target).steps
    assert min(steps[0].groups, steps[-1].groups) >= target.compute_units


@pytest.mark.parametrize("length", [100, 147, 256, 257, 414, 5000])
def test_a_large_result_is_streamed_on_a_cpu_at_any_row_length(length):
    found = geometry((2**26 // length, length), CPU)
    assert found.strategy == ("batches" if length <= 256 else "streamed_rows")
    assert found.streaming


@pytest.mark.parametrize("cores", [2, 16, 96])
@pytest.mark.parametrize(
    "shape", [(1, 80, 40_000), (1, 256, 10_000), (1, 4000, 1000), (1, 10**7, 40), (3, 900, 900)]
)
def test_long_rows_across_a_large_array_are_banded_over_all_cores(cores, shape):
    for step in softmax_plan(shape, CPU._replace(compute_units=cores)).steps:
        assert step.geometry.strategy.startswith("bands/")
        assert step.groups >= cores * 3 / 4
        assert step.sizes["band_tiles"] <= step.geometry.held_tiles


@pytest.mark.parametrize("target", [NVIDIA, CPU])
def test_many_lengths_share_few_kernels(target):
    lengths = (2 ** np.random.default_rng(0).uniform(1, 20, 1000)).astype(int).tolist()
    assert len({geometry((2**28 // length, length), target) for length in lengths}) <= 42
    evenly_spread = np.random.default_rng(0).integers(2, 2**16, 1000).tolist()
    assert len({geometry((100, length), target) for length in evenly_spread}) <= 36


def test_rows_are_prefetched_only_where_the_cache_has_room():
    assert geometry((999, 32768), dtype=BFLOAT16).groups_ahead == NVIDIA.compute_units
    assert not geometry((999, 32768), dtype=FLOAT32).groups_ahead
    assert not geometry((999, 4096), dtype=BFLOAT16).groups_ahead
    assert not geometry((999, 32768), NVIDIA._replace(ptx=86), BFLOAT16).groups_ahead


@pytest.mark.parametrize(
    ("piece", "step", "expected"), [(4, 1, True), (3, 1, False), (9, 2, False)]
)
def test_a_cpu_moves_the_pieces_of_a_row_whole(piece, step, expected):
    layout = lay_out((50, 7, piece), (0, 2), [(700, 100, step), (7 * piece, piece, 1)], lead=0)
    found = plan(problem_of(SOFTMAX, (FLOAT32, FLOAT32), layout), CPU)
    assert [each.geometry.in_pieces for each in found.steps] == [expected]


def test_only_large_results_pass_a_cpus_caches_by():
    for length in 10, 128, 1000, 131072:
        assert geometry((2**26 // length, length), CPU).streaming
        assert not geometry((2**20 // length, length), CPU).streaming
