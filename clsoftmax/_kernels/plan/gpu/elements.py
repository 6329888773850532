"""Plans for operations without a statistic."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Plan, Problem, Step, ceil_div
from .packs import packing_along
from .tiles import ceil_power_of_two, groups_for, largest_group, tiled


def plan_elements(problem: Problem, target: Target) -> Plan:
    packing = packing_along(problem)
    pieces = max(problem.layout.length // packing.width, 1)
    per_lane = thresholds.ELEMENTWISE_PACKS if packing.width > 1 else thresholds.ELEMENTWISE_SINGLES
    group_size = min(thresholds.SMALL_GROUP, largest_group(problem, target))
    lanes = min(ceil_power_of_two(ceil_div(pieces, per_lane)), group_size)

    geometry = tiled("elements", problem, group_size, lanes, per_lane, packing)
    chunks = ceil_div(pieces, lanes * per_lane)
    groups = groups_for(geometry, problem.layout.rows * chunks)
    return Plan([Step(geometry, groups, {"chunks": chunks})])
