"""What the GPU planners share: tiles, groups, and the buckets that keep kernels few."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Problem, ceil_div
from .packs import Packing


def tiled(
    strategy: str, problem: Problem, group_size: int, lanes: int, per_lane: int, packing: Packing
) -> Geometry:
    """Each lane gets `per_lane` pieces, and singles enough for a row's ragged ends.

    A piece is a pack, or a single value where the width is 1.
    """
    width, ragged, skewed = packing
    if width == 1:
        packs, singles = 0, per_lane
    else:
        end = width - 1 + width * skewed
        packs, singles = per_lane, ceil_div(2 * end, lanes) if ragged else 0
    tile = width, group_size, lanes, packs, singles, skewed
    return Geometry(
        strategy, problem.across, problem.contiguous, *tile, repeating=problem.repeating
    )


def groups_for(geometry: Geometry, rows: int) -> int:
    return ceil_div(rows, geometry.group_size // geometry.lanes)


def largest_group(problem: Problem, target: Target, depth: int = 1) -> int:
    lane_bytes = max(thresholds.LOCAL_BYTES_PER_LANE, problem.statistic_bytes)
    by_memory = target.local_memory // (lane_bytes * depth)
    return floor_power_of_two(min(thresholds.LARGEST_GROUP, target.max_group_size, by_memory))


def bucket(count: int) -> int:
    """Rounds up to one of 1, 2, 3, 4, 6, 8, 12, 16, 24, ..."""
    power = ceil_power_of_two(count)
    return power * 3 // 4 if count <= power * 3 // 4 else power


def ceil_power_of_two(n: int) -> int:
    return 1 << (n - 1).bit_length()


def floor_power_of_two(n: int) -> int:
    return 1 << (n.bit_length() - 1)
