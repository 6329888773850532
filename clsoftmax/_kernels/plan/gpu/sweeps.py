"""Plans for rows that are read twice, or once where they have only a summary to write."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, ceil_div
from .long_rows import long_row_packing, long_row_tile, spare_bytes
from .packs import Packing
from .tiles import in_row_blocks, largest_group, most_accesses_per_lane, tiled


def plan_sweeps(problem: Problem, target: Target) -> Plan:
    packing, statistic_bytes = long_row_packing(problem, target), problem.work.statistic_bytes
    per_lane = most_accesses_per_lane(problem, target, packing)
    tile = thresholds.SWEEP_GROUP, per_lane, thresholds.ROW_BLOCK_BYTES
    gather = long_row_tile("sweeps/gather", problem, target, packing, *tile)

    groups = target.compute_units * thresholds.SWEEP_GROUPS_PER_UNIT
    wanted = ceil_div(groups, in_row_blocks(problem, gather).groups)
    spare = max(spare_bytes(problem), thresholds.FREE_SCRATCH_BYTES // problem.layout.rows)
    most_chunks = max(min(wanted, spare // statistic_bytes), 1)
    chunk_tiles = ceil_div(_tile_count(problem, gather), most_chunks)
    chunks = ceil_div(_tile_count(problem, gather), chunk_tiles)
    steps = [
        in_row_blocks(problem, gather, chunks, chunks=chunks, chunk_tiles=chunk_tiles),
        in_row_blocks(problem, _merging(problem, target, chunks), chunks=chunks),
    ]
    if not problem.work.operation.outputs[0].per_row:
        if problem.across:  # With nothing to merge, a row block can be wide and split few sectors.
            per_lane = min(per_lane, thresholds.FINISHING_ACCESSES_ACROSS)
            tile = thresholds.FINISHING_GROUP_ACROSS, per_lane, thresholds.FINISHING_ROW_BLOCK_BYTES
        finish = long_row_tile("sweeps/finish", problem, target, packing, *tile)
        tiles = _tile_count(problem, finish)
        steps.append(in_row_blocks(problem, finish, tiles, chunks=chunks, tiles=tiles))
    return Plan(steps, problem.layout.rows * chunks * statistic_bytes)


def _tile_count(problem: Problem, g: Geometry) -> int:
    """As the kernels count them: a ragged row may have fewer packs than this."""
    columns = g.lanes * (g.packs * g.width // g.depth or g.scalars)
    return max(ceil_div(problem.layout.length, columns), 1)


def _merging(problem: Problem, target: Target, chunks: int) -> Geometry:
    """Nothing else runs meanwhile, so where the chunks are many a row gets the largest group."""
    are_many = chunks > thresholds.SWEEP_GROUP * thresholds.CHUNKS_PER_MERGING_LANE
    size = thresholds.LARGEST_GROUP if are_many else thresholds.SWEEP_GROUP
    if chunks <= thresholds.CHUNKS_PER_MERGING_LANE:
        return tiled(
            "sweeps/merge", problem, min(size, largest_group(problem, target)), 1, 1, Packing(1)
        )
    block_bytes = thresholds.ROWS_MERGED_TOGETHER * problem.work.lead_itemsize
    return long_row_tile("sweeps/merge", problem, target, Packing(1), size, 1, block_bytes)
