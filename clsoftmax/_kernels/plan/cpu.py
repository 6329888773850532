"""Plans for CPUs: a few work-items a core, each with explicit vectors."""

from ..._backends.base import Target
from . import thresholds
from .model import REALS_PER_STATISTIC, Geometry, Plan, Problem, Step, ceil_div

_STATISTIC_BYTES = REALS_PER_STATISTIC * thresholds.VECTOR_BYTES


def plan_rows(problem: Problem, target: Target) -> Plan:
    return (
        _in_slabs(problem, target)
        or _in_panels(problem, target)
        or _in_sweeps(problem, target)
        or _in_strips(problem, target)
    )


def plan_elements(problem: Problem, target: Target) -> Plan:
    step = _in_chunks("elements", problem, target)
    streaming = _gains_from_streaming(problem) and problem.layout.rows == 1
    geometry = step.geometry._replace(streaming=streaming)
    return Plan([step._replace(geometry=geometry)])


def plan_segments(problem: Problem, target: Target) -> Plan:
    first = _in_chunks("segments/whole", problem, target)
    chunks = first.sizes["chunks"]
    if chunks == 1:
        return Plan([first], 1)  # The kernel takes scratch memory, used or not.
    finish = first._replace(
        geometry=first.geometry._replace(strategy="segments/finish", kept_blocks=0)
    )
    return Plan([first, finish], 2 * chunks * problem.layout.rows * _STATISTIC_BYTES)


def _in_slabs(problem: Problem, target: Target) -> Plan | None:
    length, slab_rows = problem.layout.length, problem.slab_rows
    geometry = _for_panel("slabs", problem, target, arrays=2 * len(problem.element_inputs) + 2)
    size = length * slab_rows
    side, most = (
        (slab_rows, thresholds.MAX_SLAB_SIDE_VECTORS)
        if problem.across
        else (length, thresholds.MAX_SLAB_ROW_VECTORS)
    )
    if not 0 < size <= geometry.block_steps or side > most * geometry.width:
        return None
    span_slabs = max(min(thresholds.SPAN_STEPS, geometry.block_steps) // size, 1) * geometry.width
    groups = min(ceil_div(problem.layout.rows, span_slabs * slab_rows), _work_items(target))
    return Plan([Step(geometry, groups, {"slab_rows": slab_rows, "span_slabs": span_slabs})])


def _in_panels(problem: Problem, target: Target) -> Plan | None:
    layout, inner = problem.layout, problem.layout.row_dims[-1].extent
    geometry = _for_panel("panels", problem, target, arrays=len(problem.element_inputs) + 1)
    if not (problem.across and problem.contiguous and 0 < layout.length <= geometry.block_steps):
        return None
    room = geometry.block_steps // layout.length - 1  # The pitch is made odd.
    strips = max(min(room, thresholds.PANEL_RUN_STEPS, ceil_div(inner, geometry.width)), 1)
    panel_rows = strips * geometry.width
    groups = min(layout.rows // inner * ceil_div(inner, panel_rows), _work_items(target))
    return Plan([Step(geometry, groups, {"panel_rows": panel_rows})])


def _in_sweeps(problem: Problem, target: Target) -> Plan | None:
    """Only for strips so few that half of the cores would be idle."""
    gather = _in_chunks("sweeps/gather", problem, target)
    strips, chunks = _strip_count(problem, gather.geometry), gather.sizes["chunks"]
    if (
        2 * strips > target.compute_units
        or chunks < thresholds.MIN_SWEPT_CHUNKS
        or len(problem.layout.column_dims) > 1
    ):
        return None
    gather = gather._replace(geometry=gather.geometry._replace(kept_blocks=0))
    finish = gather.geometry._replace(strategy="sweeps/finish")
    return Plan([gather, gather._replace(geometry=finish)], strips * chunks * _STATISTIC_BYTES)


def _in_strips(problem: Problem, target: Target) -> Plan:
    geometry = _geometry("rows", problem, target)
    row_bytes, kept_bytes = problem.layout.length * problem.real_bytes, _kept_bytes(target)
    if not problem.across:
        if _gains_from_streaming(problem) and thresholds.MIN_STREAMED_ROW_BYTES <= row_bytes <= kept_bytes:
            geometry = geometry._replace(streaming=True, kept_blocks=ceil_div(kept_bytes, thresholds.BLOCK_BYTES))
        elif geometry.kept_blocks and row_bytes > thresholds.BLOCK_BYTES and _out_holds_reals(problem):
            geometry = geometry._replace(terms_in_out=True, kept_blocks=kept_bytes // thresholds.VECTOR_BYTES)
    return Plan([Step(geometry, min(_strip_count(problem, geometry), _work_items(target)))])


def _for_panel(strategy: str, problem: Problem, target: Target, arrays: int) -> Geometry:
    """The kernel has so many `arrays` in local memory, each with a little to spare."""
    size = min(target.local_memory // (arrays + 1), thresholds.MAX_PANEL_BYTES)
    return _geometry(strategy, problem, target)._replace(
        block_steps=size // thresholds.VECTOR_BYTES,
        kept_blocks=0,
        streaming=_gains_from_streaming(problem),
    )


def _strip_count(problem: Problem, geometry: Geometry) -> int:
    rows, inner = problem.layout.rows, problem.layout.row_dims[-1].extent
    return rows // inner * ceil_div(inner, geometry.width) if geometry.across else rows


def _kept_bytes(target: Target) -> int:
    return min(target.local_memory // 2, thresholds.MAX_KEPT_BYTES)


def _out_holds_reals(problem: Problem) -> bool:
    """Adjacent ones, whose old values are not needed."""
    return (
        problem.dtypes[-1].itemsize == problem.real_bytes
        and problem.contiguous
        and not (problem.accumulate or problem.operation.outputs[0].per_row)
    )


def _gains_from_streaming(problem: Problem) -> bool:
    """It saves reading the output's old bytes. The 16-bit types are bound by arithmetic."""
    size = problem.layout.rows * problem.layout.length * problem.real_bytes
    return _out_holds_reals(problem) and size >= thresholds.MIN_STREAMED_BYTES


def _in_chunks(strategy: str, problem: Problem, target: Target) -> Step:
    """Cuts rows into chunks where there are too few of them to go round."""
    geometry = _geometry(strategy, problem, target)
    strips, length = _strip_count(problem, geometry), problem.layout.length
    columns_per_step = 1 if geometry.across else geometry.width

    steps = ceil_div(length, columns_per_step * ceil_div(_work_items(target), strips))
    chunk_length = max(steps, thresholds.MIN_CHUNK_STEPS) * columns_per_step
    chunks = ceil_div(length, chunk_length)
    groups = min(strips * chunks, _work_items(target))
    return Step(geometry, groups, {"chunks": chunks, "chunk_length": chunk_length})


def _geometry(strategy: str, problem: Problem, target: Target) -> Geometry:
    kept_bytes = _kept_bytes(target)
    return Geometry(
        strategy,
        problem.across,
        problem.contiguous,
        width=thresholds.VECTOR_BYTES // problem.real_bytes,
        block_steps=thresholds.BLOCK_BYTES // thresholds.VECTOR_BYTES,
        kept_blocks=kept_bytes // thresholds.BLOCK_BYTES if problem.operation.reuses_terms else 0,
    )


def _work_items(target: Target) -> int:
    return target.compute_units * thresholds.ITEMS_PER_CORE
