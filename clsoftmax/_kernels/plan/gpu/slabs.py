"""Plans for short rows that go through local memory. cl/strategies/gpu/slabs.cl explains."""

from math import gcd

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, Step, ceil_div
from .packs import packing_along, width_across
from .tiles import bucket, ceil_power_of_two, largest_group


def plan_slabs(problem: Problem, target: Target) -> Plan | None:
    """None where the rows have no slabs that fit, or do better without."""
    length = problem.layout.length
    if length > thresholds.MAX_SLAB_LENGTH and not problem.across:
        return None
    if not (length and (slab_rows := problem.slab_rows)) or _packs_suit(problem):
        return None

    itemsizes = [problem.work.dtypes[i].itemsize for i in problem.work.element_operands]
    width = thresholds.PACK_BYTES // max(itemsizes)
    lanes = ceil_power_of_two(ceil_div(length, thresholds.SLAB_VALUES_PER_LANE))
    if not problem.across:  # Rows that start in one bank of local memory would wait for each other.
        lanes = max(lanes, gcd(length, thresholds.BANKS) // thresholds.ROWS_PER_BANK)
    values = bucket(ceil_div(length, lanes))
    sure = values * 2 // 3 if values % 3 == 0 else values * 3 // 4  # The next smaller bucket.

    reduces = problem.work.reduces and not problem.across
    for wanted, packs in (thresholds.REDUCING_SLAB_GROUP,) * reduces + thresholds.SLAB_GROUPS:
        group_size = min(wanted, largest_group(problem, target))
        capacity = group_size * packs * width
        merging = group_size * problem.work.statistic_bytes
        spans = sum(capacity * itemsize + 2 * thresholds.PACK_BYTES for itemsize in itemsizes)
        slabs = capacity // (length * slab_rows)
        if slabs and lanes <= group_size and spans + merging <= target.local_memory:
            if reduces and slabs > group_size // lanes:  # A turn that is part full takes as long.
                slabs -= slabs % (group_size // lanes)
            geometry = Geometry(
                "slabs", problem.across, True, width, group_size, lanes, packs, values
            )._replace(sure_scalars=sure)
            groups = ceil_div(problem.layout.rows, slabs * slab_rows)
            spacing = _row_spacing(problem, geometry)
            sizes = {"slab_rows": slab_rows, "group_slabs": slabs, "row_spacing": spacing}
            return Plan([Step(geometry, groups, sizes)])
    return None


def _row_spacing(problem: Problem, geometry: Geometry) -> int:
    """Rows this far apart start a multiple of `lanes` values apart, and so take turns at banks."""
    wanted = 1 if problem.across else geometry.lanes // gcd(problem.layout.length, geometry.lanes)
    waves = ceil_div(geometry.group_size, thresholds.BANKS)
    return min(wanted, waves, geometry.group_size // geometry.lanes)


def _packs_suit(problem: Problem) -> bool:
    length, itemsize = problem.layout.length, problem.work.lead_itemsize
    if problem.across:
        fills_words = width_across(problem) * itemsize >= 4
        return fills_words and problem.slab_rows * itemsize >= thresholds.MAX_SLAB_SIDE_BYTES
    width, ragged, _ = packing_along(problem)
    # A slab is read whole, which is no way to skip the end of a row.
    ends_suit = problem.work.operation.shortens_rows or not ragged
    whole_packs = width == problem.work.pack_width and ends_suit
    return whole_packs and length >= thresholds.MIN_ALIGNED_PACKS * width
