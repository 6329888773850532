"""Plans that copy many rows to a panel, in local memory. Each is None where it does not suit."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, Step, ceil_div
from .row_tiles import gains_from_streaming, geometry_for, work_items


def plan_slabs(problem: Problem, target: Target) -> Plan | None:
    length, slab_rows = problem.layout.length, problem.slab_rows
    geometry = _with_panel("slabs", problem, target, 2 * len(problem.work.element_inputs) + 2)
    size = length * slab_rows
    vectors = (slab_rows if problem.across else length) / geometry.width
    most = thresholds.MAX_SLAB_SIDE_VECTORS if problem.across else thresholds.MAX_SLAB_ROW_VECTORS
    if not 0 < size <= geometry.block_steps or vectors > most:
        return None
    span_slabs = max(min(thresholds.SPAN_STEPS, geometry.block_steps) // size, 1) * geometry.width
    groups = min(ceil_div(problem.layout.rows, span_slabs * slab_rows), work_items(target))
    return Plan([Step(geometry, groups, {"slab_rows": slab_rows, "span_slabs": span_slabs})])


def plan_panels(problem: Problem, target: Target) -> Plan | None:
    layout, inner = problem.layout, problem.layout.row_dims[-1].extent
    geometry = _with_panel("panels", problem, target, len(problem.work.element_inputs) + 1)
    if not (problem.across and problem.contiguous and 0 < layout.length <= geometry.block_steps):
        return None
    room = geometry.block_steps // layout.length - 1  # The pitch is made odd.
    row_tiles = max(min(room, thresholds.PANEL_RUN_STEPS, ceil_div(inner, geometry.width)), 1)
    panel_rows = row_tiles * geometry.width
    groups = min(layout.rows // inner * ceil_div(inner, panel_rows), work_items(target))
    return Plan([Step(geometry, groups, {"panel_rows": panel_rows})])


def _with_panel(strategy: str, problem: Problem, target: Target, arrays: int) -> Geometry:
    """The kernel has so many `arrays` in local memory, and room for a square of each input."""
    geometry = geometry_for(strategy, problem, target)
    spare = (len(problem.work.element_inputs) * (geometry.width + 1) + 1) * thresholds.VECTOR_BYTES
    size = min((target.local_memory - spare) // arrays, thresholds.MAX_PANEL_BYTES)
    return geometry._replace(
        block_steps=size // thresholds.VECTOR_BYTES,
        kept_blocks=0,
        streaming=gains_from_streaming(problem),
    )
