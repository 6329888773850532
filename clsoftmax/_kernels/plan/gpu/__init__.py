"""Plans for GPUs: how many lanes share a row, and how much of it each holds at a time."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Plan, Problem, Step, ceil_div
from .long_rows import plan_exchange, plan_sweeps
from .packs import packing_along
from .registers import plan_across, plan_along
from .segments import plan_segments
from .slabs import plan_slabs
from .tiles import ceil_power_of_two, groups_for, largest_group, tiled


def plan(problem: Problem, target: Target) -> Plan:
    """Rows get the first strategy that can take them."""
    if not problem.work.operation.statistic:
        return _plan_elements(problem, target)
    if problem.work.segmented:
        return plan_segments(problem, target)
    in_registers = plan_across if problem.across else plan_along
    if not target.local_on_chip:  # Slabs and the exchange would move each value twice more.
        return in_registers(problem, target) or plan_sweeps(problem, target)
    return (
        plan_slabs(problem, target)
        or in_registers(problem, target)
        or plan_exchange(problem, target)
        or plan_sweeps(problem, target)
    )


def _plan_elements(problem: Problem, target: Target) -> Plan:
    packing = packing_along(problem)
    accesses = max(problem.layout.length // packing.width, 1)
    per_lane = thresholds.ELEMENTWISE_PACKS if packing.width > 1 else thresholds.ELEMENTWISE_SCALARS
    group_size = min(thresholds.SMALL_GROUP, largest_group(problem, target))
    lanes = min(ceil_power_of_two(ceil_div(accesses, per_lane)), group_size)

    geometry = tiled("elements", problem, group_size, lanes, per_lane, packing)
    chunks = ceil_div(accesses, lanes * per_lane)
    groups = groups_for(geometry, problem.layout.rows * chunks)
    return Plan([Step(geometry, groups, {"chunks": chunks})])
