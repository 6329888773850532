"""What the CPU planners share. cl/strategies/cpu/parts/row_tiles.cl explains row tiles."""

from ...._backends.base import Target
from .. import thresholds
from ..model import Geometry, Problem, ceil_div


def geometry_for(strategy: str, problem: Problem, target: Target) -> Geometry:
    kept_blocks = kept_bytes(target) // thresholds.BLOCK_BYTES
    return Geometry(
        strategy,
        problem.across,
        problem.contiguous,
        width=thresholds.VECTOR_BYTES // problem.work.real_bytes,
        block_steps=thresholds.BLOCK_BYTES // thresholds.VECTOR_BYTES,
        kept_blocks=kept_blocks if problem.work.operation.reuses_terms else 0,
        in_pieces=_lies_in_pieces(problem),
        repeating=problem.repeating,
    )


def _lies_in_pieces(problem: Problem) -> bool:
    *outer, inner = problem.layout.column_dims
    if problem.across or not outer or inner.extent < thresholds.MIN_PIECE_LENGTH:
        return False
    return all(inner.strides[i] == 1 for i in problem.running_operands)


def row_tile_count(problem: Problem, geometry: Geometry) -> int:
    rows, inner = problem.layout.rows, problem.layout.row_dims[-1].extent
    return rows // inner * ceil_div(inner, geometry.width) if geometry.across else rows


def work_items(target: Target) -> int:
    return target.compute_units * thresholds.ITEMS_PER_CORE


def statistic_bytes(problem: Problem) -> int:
    return problem.work.operation.statistic_reals * thresholds.VECTOR_BYTES


def kept_bytes(target: Target) -> int:
    return min(target.local_memory // 2, thresholds.MAX_KEPT_BYTES)


def out_holds_reals(problem: Problem) -> bool:
    """Adjacent ones, whose old values are not needed."""
    return (
        problem.work.out_dtype.itemsize == problem.work.real_bytes
        and problem.contiguous
        and not (problem.work.accumulate or problem.work.operation.outputs[0].per_row)
    )


def gains_from_streaming(problem: Problem) -> bool:
    """It saves reading the output's old bytes. The 16-bit types are bound by arithmetic."""
    size = problem.layout.rows * problem.layout.length * problem.work.real_bytes
    return out_holds_reals(problem) and size >= thresholds.MIN_STREAMED_BYTES
