"""Plans across long rows that do not fit the caches. cl/strategies/cpu/bands/ explains bands."""

from math import isqrt

from ...._backends.base import Target
from .. import thresholds
from ..model import BAND_LEVELS, FOLDED_RUN, Plan, Problem, Step, ceil_div
from .row_tiles import geometry_for, row_tile_count, statistic_bytes, work_items

_MOST_MERGED = 2**BAND_LEVELS - 1  # Runs in a chunk, and chunks in a row.
_LONGEST_CHUNK = FOLDED_RUN * _MOST_MERGED


def plan_bands(problem: Problem, target: Target) -> Plan | None:
    layout, inner = problem.layout, problem.layout.row_dims[-1].extent
    if not (
        problem.across
        and problem.contiguous
        and len(layout.column_dims) == 1
        and layout.rows * layout.length * problem.work.real_bytes >= thresholds.MIN_BANDED_BYTES
        and thresholds.MIN_BANDED_LENGTH <= layout.length <= _LONGEST_CHUNK * _MOST_MERGED
    ):
        return None
    tile_bytes = problem.work.computation.band_vectors_per_tile * thresholds.VECTOR_BYTES
    widest = min(target.local_memory // tile_bytes, thresholds.MAX_BAND_TILES)
    geometry = geometry_for("bands/whole", problem, target)._replace(
        kept_blocks=0, held_tiles=widest
    )
    tiles, planes = ceil_div(inner, geometry.width), layout.rows // inner
    if min(tiles, widest) <= 1:
        return None

    chunk_length = _chunk_length(layout.length, planes * ceil_div(tiles, widest), target)
    chunks = ceil_div(layout.length, chunk_length)
    # Bands are made narrower only where there is still too little to share out.
    in_a_plane = max(ceil_div(tiles, widest), ceil_div(target.compute_units, planes * chunks))
    band_tiles = ceil_div(tiles, in_a_plane)
    groups = min(planes * ceil_div(tiles, band_tiles) * chunks, work_items(target))
    sizes = {"chunks": chunks, "chunk_length": chunk_length, "band_tiles": band_tiles}
    if chunks == 1:
        return Plan([Step(geometry, groups, sizes)])
    launches = [geometry._replace(strategy=each) for each in ("bands/gather", "bands/finish")]
    scratch_bytes = row_tile_count(problem, geometry) * chunks * statistic_bytes(problem)
    return Plan([Step(each, groups, sizes) for each in launches], scratch_bytes)


def _chunk_length(length: int, bands: int, target: Target) -> int:
    """Each chunk merges the statistics of all, which must cost little beside its own columns."""
    affordable = isqrt(length // thresholds.COLUMNS_PER_MERGE)
    chunks = min(ceil_div(work_items(target), bands), affordable, _MOST_MERGED)
    return min(ceil_div(length, chunks), _LONGEST_CHUNK)
