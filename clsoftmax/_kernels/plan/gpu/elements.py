"""The plan for operations whose elements stand alone."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, Step, ceil_div, with_total
from .packs import packing_along
from .tiles import ceil_power_of_two, groups_for, largest_group, tiled


def plan_elements(problem: Problem, target: Target) -> Plan:
    work, layout = problem.work, problem.layout
    packing = packing_along(problem, may_skew=_outputs_align(problem))
    accesses, per_lane = max(layout.length // packing.width, 1), thresholds.ELEMENTWISE_SCALARS
    if packing.width > 1:
        packs = thresholds.ELEMENTWISE_BYTES // (packing.width * work.lead_itemsize)
        per_lane = min(packs, thresholds.MAX_ELEMENTWISE_PACKS)
    largest = largest_group(problem, target)
    group_size = min(thresholds.SMALL_GROUP, largest)
    most_lanes = group_size if layout.rows == 1 else thresholds.MAX_ELEMENTWISE_LANES
    lanes = min(ceil_power_of_two(ceil_div(accesses, per_lane)), most_lanes, group_size)

    geometry = tiled("elements", problem, group_size, lanes, per_lane, packing)
    chunks = ceil_div(accesses, lanes * per_lane)
    groups = groups_for(geometry, layout.rows * chunks)
    if work.operation.has_total:
        groups = min(groups, target.compute_units * thresholds.TOTAL_GROUPS_PER_UNIT)
    adding_up = Geometry("total", False, False, 1, min(thresholds.ADDING_UP_GROUP, largest))
    return with_total(problem, Step(geometry, groups, {"chunks": chunks}), adding_up)


def _outputs_align(problem: Problem) -> bool:
    """Only inputs can be skewed, so several outputs must start their packs at the same columns."""
    work = problem.work
    moves = work.starts, *(dim.strides for dim in problem.layout.row_dims)
    return all(len({each[i] % work.pack_width for i in work.element_outputs}) < 2 for each in moves)
