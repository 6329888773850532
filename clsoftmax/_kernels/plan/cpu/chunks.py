"""Plans that cut rows into chunks, where there are too few of them to go round."""

from typing import Any

from ...._backends.base import Target
from .. import thresholds
from ..model import Plan, Problem, Step, ceil_div, ceil_power_of_two, with_total
from .row_tiles import (
    gains_from_streaming,
    geometry_for,
    row_tile_count,
    statistic_bytes,
    work_items,
)


def plan_elements(problem: Problem, target: Target) -> Plan:
    step = _in_chunks("elements", problem, target)
    streaming = gains_from_streaming(problem) and problem.layout.rows == 1
    adding_up = geometry_for("total", problem, target)._replace(contiguous=False, repeating=())
    step = _changed(step, streaming=streaming, column_strides=problem.small_strides)
    return with_total(problem, step, adding_up)


def plan_segments(problem: Problem, target: Target) -> Plan:
    whole = _in_chunks("segments/whole", problem, target)
    chunks, width = whole.sizes["chunks"], whole.geometry.width
    stretches = max(width // ceil_power_of_two(problem.interleaved_rows), 1)
    whole = _changed(whole, lanes=stretches)
    if chunks == 1:
        return Plan([whole], 1)  # The kernel takes scratch memory, used or not.
    finish = _changed(whole, strategy="segments/finish", kept_blocks=0, lanes=1)
    return Plan([whole, finish], 2 * chunks * problem.layout.rows * statistic_bytes(problem))


def plan_sweeps(problem: Problem, target: Target) -> Plan | None:
    """Only for row tiles so few that half of the cores would be idle."""
    gather = _changed(_in_chunks("sweeps/gather", problem, target), kept_blocks=0)
    row_tiles, chunks = row_tile_count(problem, gather.geometry), gather.sizes["chunks"]
    if 2 * row_tiles > target.compute_units or chunks < thresholds.MIN_SWEPT_CHUNKS:
        return None

    # A row of several dimensions can be cut only along the slowest.
    length = problem.layout.length
    uncut = length // problem.layout.column_dims[0].extent
    chunk_length = ceil_div(gather.sizes["chunk_length"], uncut) * uncut
    chunks = ceil_div(length, chunk_length)
    sizes = {"chunks": chunks, "chunk_length": chunk_length}
    gather = Step(gather.geometry, min(gather.groups, row_tiles * chunks), sizes)
    finish = _changed(gather, strategy="sweeps/finish")
    return Plan([gather, finish], row_tiles * chunks * statistic_bytes(problem))


def _in_chunks(strategy: str, problem: Problem, target: Target) -> Step:
    geometry = geometry_for(strategy, problem, target)
    row_tiles, length = row_tile_count(problem, geometry), problem.layout.length
    columns_per_step = 1 if geometry.across else geometry.width

    steps = ceil_div(length, columns_per_step * ceil_div(work_items(target), row_tiles))
    chunk_length = max(steps, thresholds.MIN_CHUNK_STEPS) * columns_per_step
    chunks = max(ceil_div(length, chunk_length), 1)
    groups = min(row_tiles * chunks, work_items(target))
    return Step(geometry, groups, {"chunks": chunks, "chunk_length": chunk_length})


def _changed(step: Step, **geometry: Any) -> Step:
    return step._replace(geometry=step.geometry._replace(**geometry))
