"""Plans for rows that several groups share."""

from math import isqrt

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, ceil_div
from .packs import Packing, packing_along, width_across
from .tiles import (
    accesses_per_row,
    in_row_blocks,
    is_cramped,
    largest_group,
    most_accesses_per_lane,
    side_by_side,
    tiled,
)


def plan_exchange(problem: Problem, target: Target) -> Plan | None:
    """None where a row has more chunks than can run at once."""
    if problem.work.operation.outputs[0].per_row:  # One sweep does, and nothing needs holding.
        return None
    packing = _packing(problem, target)
    per_lane = max(most_accesses_per_lane(problem, target, packing) // 2, 1)
    if packing.width > 1 and not problem.across and not is_cramped(problem, target):
        per_lane = thresholds.EXCHANGE_PACKS // len(problem.work.element_inputs)
    running = target.compute_units * thresholds.RUNNING_GROUPS_PER_UNIT

    for group_size in thresholds.EXCHANGE_GROUPS:
        geometry = _tiled(
            "exchange", problem, target, group_size, per_lane, thresholds.EXCHANGE_ROW_BLOCK_BYTES
        )
        tiles = _held_tiles(problem, target, geometry)
        if not tiles:
            continue
        chunks = ceil_div(accesses_per_row(problem, packing), geometry.lanes * per_lane * tiles)
        partial_bytes = problem.work.statistic_bytes + problem.work.real_bytes  # With its tag.
        row_scratch = chunks * partial_bytes
        if chunks <= min(geometry.lanes, running) and row_scratch <= _spare_bytes_per_row(problem):
            ahead = _chunks_ahead(geometry, target)
            geometry = geometry._replace(held_tiles=tiles, groups_ahead=ahead)
            step = in_row_blocks(problem, geometry, chunks, chunks=chunks)
            return Plan([step], problem.layout.rows * row_scratch, zeroed=True)
    return None


def plan_sweeps(problem: Problem, target: Target) -> Plan:
    layout = problem.layout
    per_lane = most_accesses_per_lane(problem, target, _packing(problem, target))
    gather = _tiled(
        "sweeps/gather",
        problem,
        target,
        thresholds.SWEEP_GROUP,
        per_lane,
        thresholds.ROW_BLOCK_BYTES,
    )
    finish = gather._replace(strategy="sweeps/finish")

    # As the kernels count them: a ragged row may have fewer packs than this.
    tile_columns = gather.lanes * per_lane * gather.width // gather.depth
    tiles = max(ceil_div(layout.length, tile_columns), 1)
    groups = target.compute_units * thresholds.SWEEP_GROUPS_PER_UNIT
    most_chunks = min(
        ceil_div(groups, in_row_blocks(problem, gather).groups),
        isqrt(layout.length // thresholds.VALUES_PER_MERGE),
        _spare_bytes_per_row(problem) // problem.work.statistic_bytes,
    )
    chunk_tiles = ceil_div(tiles, max(most_chunks, 1))
    chunks = ceil_div(tiles, chunk_tiles)
    sizes = {"chunks": chunks, "chunk_tiles": chunk_tiles}
    writers = 1 if problem.work.operation.outputs[0].per_row else chunks
    steps = [
        in_row_blocks(problem, gather, chunks, **sizes),
        in_row_blocks(problem, finish, writers, **sizes),
    ]
    return Plan(steps, layout.rows * chunks * problem.work.statistic_bytes)


def _packing(problem: Problem, target: Target) -> Packing:
    if problem.across:
        depth = 1 if is_cramped(problem, target) else thresholds.LONG_ROW_DEPTH
        return Packing(min(width_across(problem), depth))
    return packing_along(problem, may_skew=False)  # Too little cache is left for a second look.


def _tiled(
    strategy: str,
    problem: Problem,
    target: Target,
    group_size: int,
    per_lane: int,
    block_bytes: int,
) -> Geometry:
    packing = _packing(problem, target)
    depth = packing.width if problem.across else 1
    group_size = min(group_size, largest_group(problem, target, depth))
    lanes = max(group_size // side_by_side(problem, packing, block_bytes), 1)
    return tiled(strategy, problem, group_size, lanes, per_lane, packing)


def _held_tiles(problem: Problem, target: Target, geometry: Geometry) -> int:
    """As many as make a chunk, and fit in local memory beside the statistics."""
    g = geometry
    merging = g.group_size * g.depth * problem.work.statistic_bytes + 4 * problem.work.real_bytes
    value_bytes = g.group_size * problem.work.input_bytes
    chunk_bytes = thresholds.CRAMPED_CHUNK_BYTES if target.few_registers else thresholds.CHUNK_BYTES
    wanted = max(chunk_bytes // (value_bytes * (g.packs * g.width or g.scalars)), 1)
    sharers = thresholds.RUNNING_GROUPS_PER_UNIT if target.shares_local_memory else 1
    room = max(target.local_memory // sharers - merging, 0)
    return min(
        wanted, room // (value_bytes * (g.packs * g.width + g.scalars)), thresholds.MAX_HELD_TILES
    )


def _chunks_ahead(geometry: Geometry, target: Target) -> int:
    prefetches = geometry.packs and not geometry.across and target.ptx >= thresholds.PREFETCHING_PTX
    return int(target.compute_units * thresholds.CHUNKS_AHEAD_PER_UNIT) if prefetches else 0


def _spare_bytes_per_row(problem: Problem) -> int:
    return int(problem.layout.length * problem.work.input_bytes * thresholds.SCRATCH_SHARE)
