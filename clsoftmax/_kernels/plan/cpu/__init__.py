"""Plans for CPUs: a few work-items a core, each with explicit vectors."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Plan, Problem, Step, ceil_div
from .bands import plan_bands
from .chunks import plan_elements, plan_segments, plan_sweeps
from .panels import plan_panels, plan_slabs
from .row_tiles import (
    gains_from_streaming,
    geometry_for,
    kept_bytes,
    out_holds_reals,
    row_tile_count,
    work_items,
)


def plan(problem: Problem, target: Target) -> Plan:
    """Rows get the first strategy that can take them."""
    if not problem.work.operation.statistic:
        return plan_elements(problem, target)
    if problem.work.segmented:
        return plan_segments(problem, target)
    return (
        plan_slabs(problem, target)
        or plan_bands(problem, target)
        or plan_panels(problem, target)
        or _plan_batches(problem, target)
        or plan_sweeps(problem, target)
        or _plan_streamed_rows(problem, target)
        or _plan_row_tiles(problem, target)
    )


def _plan_batches(problem: Problem, target: Target) -> Plan | None:
    geometry, layout = geometry_for("batches", problem, target), problem.layout
    room = target.local_memory // (3 * geometry.width * thresholds.VECTOR_BYTES)
    # A second output, such as a loss beside its gradient, is float32.
    all_16_bit = problem.work.out_dtype.is_16_bit_float and len(problem.work.operation.outputs) == 1
    most = thresholds.MAX_BATCHED_16_BIT_STEPS if all_16_bit else thresholds.MAX_BATCHED_STEPS
    steps = min(most, room)
    if problem.across or not 0 < layout.length <= steps * geometry.width:
        return None
    streaming = gains_from_streaming(problem) and problem.slab_rows == 1
    geometry = geometry._replace(block_steps=steps, kept_blocks=0, streaming=streaming)
    row_bytes = layout.length * problem.work.real_bytes
    rows_ahead = max(thresholds.BYTES_AHEAD // row_bytes, geometry.width)
    items = min(ceil_div(layout.rows, geometry.width), work_items(target))
    return Plan([Step(geometry, items, {"rows_ahead": rows_ahead})])


def _plan_streamed_rows(problem: Problem, target: Target) -> Plan | None:
    rows, row_bytes = problem.layout.rows, problem.layout.length * problem.work.real_bytes
    kept_blocks = kept_bytes(target) // thresholds.BLOCK_BYTES
    suits = thresholds.MIN_STREAMED_ROW_BYTES <= row_bytes <= thresholds.MAX_STREAMED_ROW_BYTES
    if problem.across or not (suits and kept_blocks and gains_from_streaming(problem)):
        return None

    geometry = geometry_for("streamed_rows", problem, target)
    geometry, items = geometry._replace(streaming=True, kept_blocks=kept_blocks), work_items(target)
    if row_bytes > kept_blocks * thresholds.BLOCK_BYTES:
        # A work-item's last two rows are not streamed, so each must have many.
        each_core = max(rows // (thresholds.ROWS_PER_ITEM * target.compute_units), 1)
        geometry = _with_terms_in_out(geometry, problem, target)
        items = min(items, each_core * target.compute_units)
    return Plan([Step(geometry, min(rows, items))])


def _plan_row_tiles(problem: Problem, target: Target) -> Plan:
    geometry = geometry_for("rows", problem, target)
    long = problem.layout.length * problem.work.real_bytes > thresholds.BLOCK_BYTES
    if long and geometry.kept_blocks and out_holds_reals(problem) and not problem.across:
        geometry = _with_terms_in_out(geometry, problem, target)
    return Plan([Step(geometry, min(row_tile_count(problem, geometry), work_items(target)))])


def _with_terms_in_out(geometry: Geometry, problem: Problem, target: Target) -> Geometry:
    """Local memory then holds only the maxima of each block."""
    maxima = len(problem.work.operation.statistic.maxima)
    blocks = kept_bytes(target) // (maxima * thresholds.VECTOR_BYTES)
    return geometry._replace(terms_in_out=True, kept_blocks=blocks)
