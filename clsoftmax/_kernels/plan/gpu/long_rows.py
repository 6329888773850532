"""What the plans for rows that several groups share have in common."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Problem
from .packs import Packing, packing_along, width_across
from .tiles import is_cramped, largest_group, side_by_side, tiled


def long_row_packing(problem: Problem, target: Target) -> Packing:
    if problem.across:
        depth = 1 if is_cramped(problem, target) else thresholds.LONG_ROW_DEPTH
        return Packing(min(width_across(problem), depth))
    return packing_along(problem, may_skew=False)  # Too little cache is left for a second look.


def long_row_tile(
    strategy: str,
    problem: Problem,
    target: Target,
    packing: Packing,
    group_size: int,
    per_lane: int,
    block_bytes: int,
) -> Geometry:
    depth = packing.width if problem.across else 1
    group_size = min(group_size, largest_group(problem, target, depth))
    lanes = max(group_size // side_by_side(problem, packing, block_bytes), 1)
    return tiled(strategy, problem, group_size, lanes, per_lane, packing)


def spare_bytes(problem: Problem) -> int:
    """The scratch memory that one row may have."""
    share = thresholds.SCRATCH_SHARE_ACROSS if problem.across else thresholds.SCRATCH_SHARE
    return int(problem.layout.length * problem.work.input_bytes * share)
