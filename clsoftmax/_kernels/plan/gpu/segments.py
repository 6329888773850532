"""Plans for rows in segments."""

from math import isqrt

from ...._backends.base import Target
from .. import thresholds
from ..model import (
    CUT_BYTES,
    SEGMENT_BYTES_PER_LANE,
    Geometry,
    Plan,
    Problem,
    Step,
    ceil_div,
    ceil_power_of_two,
)
from .packs import Packing, widths_along
from .tiles import floor_power_of_two, groups_for, tiled


def plan_segments(problem: Problem, target: Target) -> Plan:
    """Five launches, or one where a row is one chunk. cl/strategies/parts/chunks.cl explains."""
    whole = _for_whole_segments(problem, target)
    chunk_length = whole.lanes * (whole.packs * whole.width + whole.scalars)
    rows, chunks = problem.layout.rows, max(ceil_div(problem.layout.length, chunk_length), 1)
    sizes = {"chunks": chunks, "chunk_length": chunk_length}
    within_chunks = Step(whole, groups_for(whole, rows) * chunks, sizes)
    if chunks == 1:
        return Plan([within_chunks], CUT_BYTES)  # The kernel takes scratch memory, used or not.

    locate, merge = (
        Geometry(strategy, across=False, contiguous=False, width=1, group_size=whole.group_size)
        for strategy in ("segments/locate", "segments/merge")
    )
    if problem.work.operation.outputs[0].per_segment:
        finish = merge._replace(strategy="segments/finish")
    else:
        finish = _for_cut_segments(problem, whole)
    fragments, run = 2 * chunks * rows, isqrt(chunks - 1) + 1
    steps = [
        Step(locate, groups_for(locate, chunks), sizes),
        within_chunks,
        *(
            Step(merge, groups_for(merge, fragments), sizes | {"run": run, "stride": stride})
            for stride in (1, run)
        ),
        Step(finish, groups_for(finish, fragments), sizes),
    ]
    return Plan(steps, chunks * CUT_BYTES + fragments * problem.work.statistic_bytes)


def _for_whole_segments(problem: Problem, target: Target) -> Geometry:
    by_memory = target.local_memory // SEGMENT_BYTES_PER_LANE
    group_size = floor_power_of_two(min(thresholds.SMALL_GROUP, target.max_group_size, by_memory))

    stored_words = ceil_div(problem.work.input_bytes, 4)
    words = ceil_power_of_two(max(problem.work.words_per_value, stored_words))
    values = thresholds.WORDS_PER_LANE // words  # At most 32: a lane marks them in one word.
    side_by_side = min(thresholds.ROWS_FOR_COALESCING, group_size) if problem.across else 1
    most_lanes = group_size // min(side_by_side, ceil_power_of_two(problem.layout.rows))
    lanes = min(ceil_power_of_two(ceil_div(problem.layout.length, values)), most_lanes)
    *_, aligned = widths_along(problem)
    width = min(aligned, values)
    per_lane = values // width
    return tiled("segments/whole", problem, group_size, lanes, per_lane, Packing(width))


def _for_cut_segments(problem: Problem, whole: Geometry) -> Geometry:
    _, width, _ = widths_along(problem)
    per_lane = thresholds.FRAGMENT_PACKS if width > 1 else thresholds.FRAGMENT_SCALARS
    lanes = ceil_div(whole.lanes, thresholds.FINISHING_SHARE)
    packing = Packing(width, ragged=True)
    return tiled("segments/finish", problem, whole.group_size, lanes, per_lane, packing)
