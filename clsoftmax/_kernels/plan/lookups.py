"""Plans for the kernels in cl/lookups/, which CPUs and GPUs share."""

from ..._backends.base import Target
from . import thresholds
from .cpu.row_tiles import work_items
from .gpu.tiles import floor_power_of_two
from .model import SLOTS_PER_ENTRY, Geometry, Plan, Problem, Step, ceil_div

_SLOT_BYTES = 4


def plan(problem: Problem, target: Target) -> Plan:
    """A work-item takes an entry of a list, or a whole row's where it has a total to write."""
    rows, by_rows = problem.layout.rows, problem.work.operation.outputs[0].per_row
    units = rows if by_rows else rows * problem.listed
    if target.cpu:
        width = thresholds.VECTOR_BYTES // problem.work.real_bytes
        geometry = Geometry("lookups", False, False, width, block_steps=1)
        groups = min(ceil_div(units, thresholds.LOOKUPS_PER_ITEM), work_items(target))
    else:
        size = min(thresholds.LOOKUP_GROUP, floor_power_of_two(target.max_group_size))
        geometry, groups = Geometry("lookups", False, False, 1, size), ceil_div(units, size)
    table_bytes = max(rows * problem.listed * SLOTS_PER_ENTRY * _SLOT_BYTES, 1)
    return Plan([Step(geometry, max(groups, 1))], table_bytes if by_rows else 0)
