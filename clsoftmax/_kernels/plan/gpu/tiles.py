"""What the GPU planners share: tiles, row blocks, and the buckets that keep kernels few."""

from math import gcd

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Problem, Step, ceil_div, ceil_power_of_two
from .packs import Packing


def tiled(
    strategy: str, problem: Problem, group_size: int, lanes: int, per_lane: int, packing: Packing
) -> Geometry:
    """Each lane gets `per_lane` accesses, and scalars enough for a row's ragged ends.

    An access is a pack, or a single value where the width is 1.
    """
    width, ragged, skewed = packing
    if width == 1:
        packs, scalars = 0, per_lane
    else:
        end = width - 1 + width * skewed
        packs, scalars = per_lane, ceil_div(2 * end, lanes) if ragged else 0
    tile = width, group_size, lanes, packs, scalars, skewed
    geometry = Geometry(strategy, problem.across, problem.contiguous, *tile)
    return geometry._replace(
        repeating=problem.repeating,
        cuts_rows=_cuts_rows(problem, geometry),
        far_columns=problem.far_columns,
    )


def _cuts_rows(problem: Problem, geometry: Geometry) -> bool:
    """Lanes along a row stop at its valid length. But a short one is read even if it is ignored,
    since waiting for its label would cost more.
    """
    operation, values = (
        problem.work.operation,
        geometry.lanes * (geometry.packs * geometry.width or geometry.scalars),
    )
    is_short = geometry.strategy == "registers" and values <= thresholds.MAX_UNCUT_VALUES
    return operation.bounded and not problem.across and (operation.shortens_rows or not is_short)


def in_row_blocks(
    problem: Problem, geometry: Geometry, groups_per_block: int = 1, **sizes: int
) -> Step:
    """Where it can, a group's block of rows ends with the innermost dimension."""
    block_rows = geometry.group_size // geometry.lanes * geometry.depth
    inner = problem.layout.row_dims[-1].extent
    if problem.across and inner < block_rows:
        block_rows -= block_rows % inner
    blocks = ceil_div(problem.layout.rows, block_rows)
    return Step(geometry, blocks * groups_per_block, {"block_rows": block_rows, **sizes})


def side_by_side(problem: Problem, packing: Packing, block_bytes: int) -> int:
    """How many work-items cover so many bytes of neighbouring rows, or all that there are."""
    if not problem.across:
        return 1
    wanted = ceil_div(block_bytes, packing.width * problem.work.lead_itemsize)
    inner = ceil_div(problem.layout.row_dims[-1].extent, packing.width)
    return min(wanted, ceil_power_of_two(inner))


def splits_sectors(problem: Problem) -> bool:
    """Whether a row block's ends lie within sectors of memory, at some of its columns."""
    work, layout = problem.work, problem.layout
    if not (problem.across and work.element_outputs):
        return False
    steps = layout.row_dims[-1].extent, layout.column_dims[-1].strides[work.element_outputs[0]]
    return bool(gcd(*steps) * work.out_dtype.itemsize % thresholds.SECTOR_BYTES)


def accesses_per_row(problem: Problem, packing: Packing) -> int:
    return max(problem.layout.length // (1 if problem.across else packing.width), 1)


def most_accesses_per_lane(problem: Problem, target: Target, packing: Packing) -> int:
    work = problem.work
    if is_cramped(problem, target):
        values = thresholds.CRAMPED_WORDS_PER_LANE // work.words_per_value
    elif packing.width > 1 and (problem.across or work.reduces):
        values = thresholds.PACKED_BYTES // work.input_bytes
    else:
        values = thresholds.WORDS_PER_LANE // work.words_per_value
    return max(values // packing.width, 1)


def is_cramped(problem: Problem, target: Target) -> bool:
    statistic = problem.work.operation.statistic
    return target.few_registers and statistic is not None and len(statistic.sums) > 1


def groups_for(geometry: Geometry, rows: int) -> int:
    return ceil_div(rows, geometry.group_size // geometry.lanes)


def largest_group(problem: Problem, target: Target, depth: int = 1) -> int:
    lane_bytes = max(thresholds.LOCAL_BYTES_PER_LANE, problem.work.statistic_bytes)
    by_memory = target.local_memory // (lane_bytes * depth)
    return floor_power_of_two(min(thresholds.LARGEST_GROUP, target.max_group_size, by_memory))


def bucket(count: int) -> int:
    """Rounds up to one of 1, 2, 3, 4, 6, 8, 12, 16, 24, ..."""
    power = ceil_power_of_two(count)
    return power * 3 // 4 if count <= power * 3 // 4 else power


def bucket_below(count: int) -> int:
    return count * 2 // 3 if count % 3 == 0 else count * 3 // 4


def floor_power_of_two(n: int) -> int:
    return 1 << (n.bit_length() - 1)
