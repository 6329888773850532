"""Plans for short rows that go through local memory. cl/strategies/gpu/slabs.cl explains."""

from math import gcd

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, Step, ceil_div, ceil_power_of_two
from .packs import packing_along, width_across
from .tiles import bucket, bucket_below, largest_group


def plan_slabs(problem: Problem, target: Target) -> Plan | None:
    """None where the rows have no slabs that fit, or do better without."""
    length, work = problem.layout.length, problem.work
    if not length or (length > thresholds.MAX_SLAB_LENGTH and not problem.across):
        return None
    others = problem.without_slabs()
    apart = [work.operation.operands[i] for i in others]
    if not all(each.broadcasts for each in apart) or _packs_suit(problem, bool(others)):
        return None

    itemsizes = [work.dtypes[i].itemsize for i in work.element_operands if i not in others]
    lanes, slab_rows = _lanes(problem, target), problem.interleaved_rows
    if not (group := _group(problem, target, itemsizes, lanes)):
        return None
    group_size, packs, slabs = group
    turn_rows = group_size // lanes
    if (work.reduces or work.operation.adjusted) and slabs * slab_rows > turn_rows:
        # Arithmetic sets the pace, and a turn that is part full takes as long.
        slabs = slabs * slab_rows // turn_rows * turn_rows // slab_rows or slabs

    width, values = thresholds.PACK_BYTES // max(itemsizes), bucket(ceil_div(length, lanes))
    geometry = Geometry("slabs", problem.across, True, width, group_size, lanes, packs, values)
    geometry = geometry._replace(
        sure_accesses=bucket_below(values),
        repeating=problem.repeating,
        without_slabs=tuple([each.name for each in apart]),
    )
    groups = ceil_div(problem.layout.rows, slabs * slab_rows)
    spacing = _row_spacing(problem, geometry)
    sizes = {"slab_rows": slab_rows, "group_slabs": slabs, "row_spacing": spacing}
    return Plan([Step(geometry, groups, sizes)])


def _lanes(problem: Problem, target: Target) -> int:
    length, work, values = problem.layout.length, problem.work, thresholds.SLAB_VALUES_PER_LANE
    if work.operation.has("label") and work.lead_itemsize == 2 and not target.few_registers:
        values = thresholds.LABELLED_16_BIT_SLAB_VALUES
    lanes = ceil_power_of_two(ceil_div(length, values))
    if problem.across:
        return lanes
    # Rows that start in one bank of local memory would wait for each other.
    return max(lanes, gcd(length, thresholds.BANKS) // thresholds.ROWS_PER_BANK)


def _group(
    problem: Problem, target: Target, itemsizes: list[int], lanes: int
) -> tuple[int, int, int] | None:
    """Its size, the packs of each work-item, and how many slabs those hold."""
    work, choices, found = problem.work, [*thresholds.SLAB_GROUPS], None
    if work.reduces and not problem.across:
        choices.insert(0, thresholds.REDUCING_SLAB_GROUP)
    elif work.operation.adjusted or work.lead_itemsize == 8:  # The smallest has too little to do.
        choices.append(choices.pop(0))
    slab_values, filled = problem.layout.length * problem.interleaved_rows, 0.0
    for wanted, packs in choices:
        size = min(wanted, largest_group(problem, target))
        capacity = size * packs * thresholds.PACK_BYTES // max(itemsizes)
        spans = sum(capacity * itemsize + 2 * thresholds.PACK_BYTES for itemsize in itemsizes)
        fits = lanes <= size and spans + size * work.statistic_bytes <= target.local_memory
        slabs = capacity // slab_values
        if fits and slabs * slab_values / capacity > filled:
            found, filled = (size, packs, slabs), slabs * slab_values / capacity
        if filled >= thresholds.WELL_FILLED:
            break
    return found


def _row_spacing(problem: Problem, geometry: Geometry) -> int:
    """Rows this far apart start a multiple of `lanes` values apart, and so take turns at banks."""
    wanted = 1 if problem.across else geometry.lanes // gcd(problem.layout.length, geometry.lanes)
    waves = ceil_div(geometry.group_size, thresholds.BANKS)
    return min(wanted, waves, geometry.group_size // geometry.lanes)


def _packs_suit(problem: Problem, broadcasts: bool) -> bool:
    length, itemsize = problem.layout.length, problem.work.lead_itemsize
    if problem.across:
        fills_words = width_across(problem) * itemsize >= 4
        return fills_words and problem.interleaved_rows * itemsize >= thresholds.MAX_SLAB_SIDE_BYTES
    width, ragged, _ = packing_along(problem)
    has_many_packs = thresholds.MIN_ADJUSTED_WIDTH <= width <= length // thresholds.MIN_RAGGED_PACKS
    if problem.work.operation.adjusted and has_many_packs and (broadcasts or not ragged):
        return True
    # A slab is read whole, which is no way to skip the end of a row.
    ends_suit = problem.work.operation.shortens_rows or not ragged
    whole_packs = width == problem.work.pack_width and ends_suit
    return whole_packs and length >= thresholds.MIN_ALIGNED_PACKS * width
