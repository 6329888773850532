"""Plans that cut rows into chunks, where there are too few of them to go round."""

from math import prod
from typing import Any

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, Step, ceil_div, ceil_power_of_two, with_total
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
    row_tiles = row_tile_count(problem, gather.geometry)
    shares = ceil_div(problem.layout.length, _share_length(gather.geometry, problem, target))
    if 2 * row_tiles > target.compute_units or shares < thresholds.MIN_SWEPT_CHUNKS:
        return None
    finish = _changed(gather, strategy="sweeps/finish")
    return Plan([gather, finish], row_tiles * gather.sizes["chunks"] * statistic_bytes(problem))


def _in_chunks(strategy: str, problem: Problem, target: Target) -> Step:
    geometry = geometry_for(strategy, problem, target)
    # A row of several dimensions can be cut only along the slowest.
    uncut = prod(dim.extent for dim in problem.layout.column_dims[1:])
    chunk_length = ceil_div(_share_length(geometry, problem, target), uncut) * uncut
    chunks = max(ceil_div(problem.layout.length, chunk_length), 1)
    groups = min(row_tile_count(problem, geometry) * chunks, work_items(target))
    return Step(geometry, groups, {"chunks": chunks, "chunk_length": chunk_length})


def _share_length(geometry: Geometry, problem: Problem, target: Target) -> int:
    """The columns that each work-item would take, if a row could be cut at any step."""
    columns_per_step = 1 if geometry.across else geometry.width
    sharing = ceil_div(work_items(target), row_tile_count(problem, geometry))
    steps = ceil_div(problem.layout.length, columns_per_step * sharing)
    return max(steps, thresholds.MIN_CHUNK_STEPS) * columns_per_step


def _changed(step: Step, **geometry: Any) -> Step:
    return step._replace(geometry=step.geometry._replace(**geometry))
