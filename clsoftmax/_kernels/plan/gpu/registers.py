"""Plans for rows that fit in the registers of one group. Each is None where they do not."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, ceil_div, ceil_power_of_two
from .packs import Packing, packing_along, width_across
from .tiles import (
    accesses_per_row,
    bucket,
    bucket_below,
    floor_power_of_two,
    in_row_blocks,
    largest_group,
    most_accesses_per_lane,
    side_by_side,
    splits_sectors,
    tiled,
)


def plan_along(problem: Problem, target: Target) -> Plan | None:
    """All lengths in a bucket get one geometry, so a growing row seldom needs another."""
    packing, known = packing_along(problem), problem.work.geometries
    accesses = bucket(accesses_per_row(problem, packing))
    if problem.window and problem.layout.rows >= target.compute_units:  # The rest is only filled.
        accesses = min(accesses, bucket(ceil_div(problem.window, packing.width)))
    key = target, packing, accesses, problem.contiguous, problem.far_columns, problem.repeating
    geometry = known.get(key) or known.setdefault(key, _along(problem, target, packing, accesses))
    many_to_reduce = problem.work.reduces and problem.layout.rows > target.compute_units
    if not geometry or (many_to_reduce and geometry.lanes > thresholds.MAX_REDUCING_LANES):
        return None
    return Plan([in_row_blocks(problem, geometry)])


def _along(problem: Problem, target: Target, packing: Packing, accesses: int) -> Geometry | None:
    most_accesses = most_accesses_per_lane(problem, target, packing)
    most_lanes = largest_group(problem, target)
    if problem.work.operation.adjusted:
        most_lanes = min(most_lanes, thresholds.MAX_ADJUSTED_LANES_ALONG)
    if accesses > most_lanes * most_accesses:
        return None
    if accesses > thresholds.MAX_EVEN_PACKS:
        packing = packing._replace(ragged=True)

    needed = ceil_power_of_two(ceil_div(accesses, most_accesses))
    lanes = min(max(_lanes_to_load(problem, packing, accesses), needed), most_lanes)
    per_lane = bucket(ceil_div(accesses, lanes))
    least = thresholds.SMALL_GROUP_WITH_SUBGROUPS if target.subgroups else thresholds.SMALL_GROUP
    group_size = min(max(lanes, least), most_lanes)
    geometry = tiled("registers", problem, group_size, lanes, per_lane, packing)
    if _should_prefetch(problem, target, geometry):
        return geometry._replace(groups_ahead=target.compute_units)
    return geometry


def plan_across(problem: Problem, target: Target) -> Plan | None:
    packing = _packing_across(problem)
    length, most_lanes = problem.layout.length, largest_group(problem, target, packing.width)
    if problem.work.operation.adjusted:
        most_lanes = min(most_lanes, thresholds.MAX_ADJUSTED_GROUP_ACROSS)
    lanes = ceil_power_of_two(ceil_div(length, most_accesses_per_lane(problem, target, packing)))
    narrowest = thresholds.NARROWEST_ROW_BLOCK_BYTES
    if splits_sectors(problem) and most_lanes == thresholds.LARGEST_GROUP and packing.width == 1:
        narrowest *= 2  # Two sweeps are quicker than stores that split every sector.
    if lanes * side_by_side(problem, packing, narrowest) > most_lanes:
        return None
    group_size = min(_group_across(problem, packing, lanes), most_lanes)
    per_lane = bucket(ceil_div(length, lanes))
    geometry = tiled("registers", problem, group_size, lanes, per_lane, packing)
    return Plan([in_row_blocks(problem, geometry._replace(sure_accesses=bucket_below(per_lane)))])


def _group_across(problem: Problem, packing: Packing, lanes: int) -> int:
    """A wide row block splits few sectors, but a large group leaves no room for another."""

    def covering(block_bytes: int) -> int:
        return max(lanes * side_by_side(problem, packing, block_bytes), thresholds.SMALL_GROUP)

    usual = covering(thresholds.ROW_BLOCK_BYTES)
    wanted = covering(thresholds.UNALIGNED_ROW_BLOCK_BYTES) if splits_sectors(problem) else usual
    if problem.work.operation.has("label"):
        narrow = covering(thresholds.ROWS_FOR_COALESCING * problem.work.lead_itemsize)
        return min(wanted, max(narrow, thresholds.MAX_LABELLED_GROUP_ACROSS))
    if problem.work.lead_itemsize == 2:
        return min(wanted, max(usual, thresholds.MAX_16_BIT_GROUP_ACROSS))
    return wanted


def _packing_across(problem: Problem) -> Packing:
    """Each row of a pack has a statistic to merge, so packs are wide only where columns are few."""
    length = max(problem.layout.length, 1)
    filling = thresholds.WORDS_PER_LANE // (problem.work.words_per_value * length)
    is_short = length <= thresholds.MAX_LENGTH_FOR_TWO_WORDS
    wanted = max(filling, (8 if is_short else 4) // problem.work.lead_itemsize, 1)
    if is_short and problem.work.operation.has("label"):  # Each row has much else to hold too.
        wanted = max(filling // 2, 1)
    return Packing(min(floor_power_of_two(wanted), width_across(problem)))


def _lanes_to_load(problem: Problem, packing: Packing, accesses: int) -> int:
    size = accesses * packing.width * problem.work.lead_itemsize
    if problem.work.operation.adjusted:
        size //= thresholds.ADJUSTED_LOAD_FACTOR
    lanes = min(accesses, 2)  # A lone lane's 16 bytes would be half of a memory sector.
    if problem.work.reduces:
        size, lanes = size // thresholds.REDUCING_LOAD_FACTOR, 1
    for most_lanes, load in thresholds.LOADS_PER_LANE:
        while lanes < most_lanes and size > lanes * load:
            lanes *= 2
    is_slow_to_merge = problem.work.real_bytes == 8 and lanes > thresholds.QUICK_FLOAT64_LANES
    return lanes // 2 if is_slow_to_merge and not problem.work.reduces else lanes


def _should_prefetch(problem: Problem, target: Target, geometry: Geometry) -> bool:
    """Whether a group fills its compute unit, and the cache has room to prefetch the next row."""
    values = geometry.lanes * geometry.packs * geometry.width
    registers = values * problem.work.words_per_value + geometry.lanes * thresholds.WORKING_WORDS
    return (
        target.ptx >= thresholds.PREFETCHING_PTX
        and 2 * registers > target.group_registers
        and values * problem.work.input_bytes <= thresholds.MAX_PREFETCHED_BYTES
    )
