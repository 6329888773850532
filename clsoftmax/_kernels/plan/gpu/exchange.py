"""Plans for rows whose groups each hold a chunk, and exchange their statistics."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, ceil_div
from .long_rows import long_row_packing, long_row_tile, spare_bytes
from .packs import Packing
from .tiles import (
    accesses_per_row,
    in_row_blocks,
    is_cramped,
    most_accesses_per_lane,
    splits_sectors,
)

Chunking = tuple[int, int, int]  # A group's size, its chunk's bytes, and the most chunks of a row.


def plan_exchange(problem: Problem, target: Target) -> Plan | None:
    """None where a row has more chunks than can run at once, or than repay an exchange."""
    work = problem.work
    if work.operation.outputs[0].per_row:  # One sweep does, and nothing needs holding.
        return None
    packing, per_lane = _accesses(problem, target)
    if holds_shares := _holds_shares(problem, target, packing):
        per_lane = thresholds.SHARES_PACKS
    block_bytes = thresholds.EXCHANGE_ROW_BLOCK_BYTES
    if splits_sectors(problem) and work.lead_itemsize > 2:
        block_bytes *= 2

    for size, chunk_bytes, most_chunks in _chunkings(problem, target, holds_shares):
        geometry = long_row_tile("exchange", problem, target, packing, size, per_lane, block_bytes)
        geometry = geometry._replace(holds_shares=holds_shares)
        if not (tiles := _held_tiles(problem, target, geometry, chunk_bytes)):
            continue
        chunks = ceil_div(accesses_per_row(problem, packing), geometry.lanes * per_lane * tiles)
        row_scratch = chunks * (work.statistic_bytes + work.real_bytes)  # Each has a tag.
        if chunks <= min(geometry.lanes, most_chunks) and row_scratch <= spare_bytes(problem):
            ahead = _chunks_ahead(geometry, target)
            geometry = geometry._replace(held_tiles=tiles, groups_ahead=ahead)
            step = in_row_blocks(problem, geometry, chunks, chunks=chunks)
            return Plan([step], problem.layout.rows * row_scratch, zeroed=True)
    return None


def _accesses(problem: Problem, target: Target) -> tuple[Packing, int]:
    """What one moves, and how many a lane has in a tile."""
    work, packing = problem.work, long_row_packing(problem, target)
    if problem.across:
        width = min(packing.width, thresholds.EXCHANGE_PACK_BYTES_ACROSS // work.lead_itemsize)
        values = most_accesses_per_lane(problem, target, Packing(1)) // 2
        return Packing(width), max(values // width, 1)
    if packing.width > 1 and not is_cramped(problem, target):
        return packing, max(thresholds.EXCHANGE_PACKS // len(work.element_inputs), 1)
    return packing, max(most_accesses_per_lane(problem, target, packing) // 2, 1)


def _holds_shares(problem: Problem, target: Target, packing: Packing) -> bool:
    """cl/strategies/gpu/parts/held_shares.cl explains."""
    is_alone = len(problem.work.element_inputs) == 1 and not problem.across and packing.width >= 4
    return is_alone and problem.work.computation.has_quick_cap and not target.few_registers


def _chunkings(problem: Problem, target: Target, holds_shares: bool) -> list[Chunking]:
    """From the quickest down."""
    size = thresholds.CRAMPED_CHUNK_BYTES if target.few_registers else thresholds.CHUNK_BYTES
    size = thresholds.SHARES_CHUNK_BYTES if holds_shares else size
    most = _most_chunks(problem, target)
    small, large = ((group_size, size, most) for group_size in thresholds.EXCHANGE_GROUPS)
    if problem.across:
        return [large, small]
    if target.ptx >= thresholds.PREFETCHING_PTX:
        return [small, large]
    # With no prefetching, it takes more work-items on a unit to hide the wait.
    return [(small[0], size // 2, min(most, thresholds.MAX_HALF_CHUNKS)), large, small]


def _most_chunks(problem: Problem, target: Target) -> int:
    running = target.compute_units * thresholds.RUNNING_GROUPS_PER_UNIT
    column_bytes = problem.interleaved_rows * problem.work.lead_itemsize
    if column_bytes <= thresholds.EXCHANGE_ROW_BLOCK_BYTES:
        return running
    if splits_sectors(problem):
        return min(running, thresholds.MAX_UNALIGNED_CHUNKS)
    return min(running, thresholds.MAX_CHUNKS_ACROSS)


def _held_tiles(problem: Problem, target: Target, geometry: Geometry, chunk_bytes: int) -> int:
    """As many as make a chunk, and fit in local memory beside the statistics."""
    g = geometry
    merging = g.group_size * g.depth * problem.work.statistic_bytes + 4 * problem.work.real_bytes
    value_bytes = g.group_size * (
        problem.work.real_bytes if g.holds_shares else problem.work.input_bytes
    )
    wanted = max(chunk_bytes // (value_bytes * (g.packs * g.width or g.scalars)), 1)
    sharers = thresholds.RUNNING_GROUPS_PER_UNIT if target.shares_local_memory else 1
    room = max(target.local_memory // sharers - merging, 0)
    return min(
        wanted, room // (value_bytes * (g.packs * g.width + g.scalars)), thresholds.MAX_HELD_TILES
    )


def _chunks_ahead(geometry: Geometry, target: Target) -> int:
    prefetches = geometry.packs and not geometry.across and target.ptx >= thresholds.PREFETCHING_PTX
    return int(target.compute_units * thresholds.CHUNKS_AHEAD_PER_UNIT) if prefetches else 0
