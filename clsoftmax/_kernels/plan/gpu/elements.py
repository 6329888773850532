"""The plan for operations whose elements stand alone."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, Step, ceil_div, ceil_power_of_two, with_total
from .packs import Packing, packing_along
from .tiles import accesses_per_row, groups_for, largest_group, tiled


def plan_elements(problem: Problem, target: Target) -> Plan:
    packing = packing_along(problem, may_skew=_outputs_align(problem))
    accesses, largest = accesses_per_row(problem, packing), largest_group(problem, target)

    def chunks(geometry: Geometry) -> int:
        return ceil_div(accesses, geometry.lanes * (geometry.packs or geometry.scalars))

    def cost(geometry: Geometry) -> int:
        """A lane computes its whole tile, even where that reaches past the end of a row."""
        values = geometry.packs * geometry.width + geometry.scalars + thresholds.SET_UP_VALUES
        return chunks(geometry) * geometry.lanes * values

    group_size = min(thresholds.SMALL_GROUP, largest)
    geometry = min(_candidates(problem, packing, group_size), key=cost)
    geometry = geometry._replace(column_strides=problem.small_strides)
    groups = groups_for(geometry, problem.layout.rows * chunks(geometry))
    if problem.work.operation.has_total:
        groups = min(groups, target.compute_units * thresholds.TOTAL_GROUPS_PER_UNIT)
    adding_up = Geometry("total", False, False, 1, min(thresholds.ADDING_UP_GROUP, largest))
    return with_total(problem, Step(geometry, groups, {"chunks": chunks(geometry)}), adding_up)


def _candidates(problem: Problem, packing: Packing, group_size: int) -> list[Geometry]:
    """One row has one end, and so little to gain from tiles that fit it."""
    most, accesses = _most_accesses(problem, packing), accesses_per_row(problem, packing)
    needed = min(ceil_power_of_two(ceil_div(accesses, most)), group_size)
    if problem.layout.rows == 1:
        return [tiled("elements", problem, group_size, needed, most, packing)]
    lanes = thresholds.PACKED_LANES if packing.width > 1 else thresholds.SCALAR_LANES
    return [
        tiled("elements", problem, group_size, min(each, needed), per_lane, packing)
        for each in lanes
        for per_lane in (most, ceil_div(3 * most, 4), most // 2)
    ]


def _most_accesses(problem: Problem, packing: Packing) -> int:
    work, size = problem.work, thresholds.ELEMENTWISE_BYTES
    if packing.width == 1:
        return thresholds.MAX_ELEMENTWISE_ACCESSES
    if work.broadcasts and work.lead_itemsize == 2:
        size = thresholds.BROADCASTING_16_BIT_BYTES
    return min(size // (packing.width * work.lead_itemsize), thresholds.MAX_ELEMENTWISE_ACCESSES)


def _outputs_align(problem: Problem) -> bool:
    """Only inputs can be skewed, so several outputs must start their packs at the same columns."""
    work = problem.work
    moves = work.starts, *(dim.strides for dim in problem.layout.row_dims)
    return all(len({each[i] % work.pack_width for i in work.element_outputs}) < 2 for each in moves)
