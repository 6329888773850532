"""Plans for CPUs: a few work-items a core, each with explicit vectors."""

from ..._backends.base import Target
from . import thresholds
from .model import REALS_PER_STATISTIC, Geometry, Plan, Problem, Step, ceil_div


def plan_rows(problem: Problem, target: Target) -> Plan:
    groups = min(problem.layout.rows, _work_items(target))
    return Plan([Step(_geometry("rows", problem, target), groups)])


def plan_elements(problem: Problem, target: Target) -> Plan:
    step = _in_chunks("elements", problem, target)
    geometry = step.geometry._replace(streaming=_gains_from_streaming(problem))
    return Plan([step._replace(geometry=geometry)])


def plan_segments(problem: Problem, target: Target) -> Plan:
    first = _in_chunks("segments/whole", problem, target)
    chunks = first.sizes["chunks"]
    if chunks == 1:
        return Plan([first], 1)  # The kernel takes scratch memory, used or not.
    finish = first._replace(
        geometry=first.geometry._replace(strategy="segments/finish", kept_blocks=0)
    )
    statistic_bytes = REALS_PER_STATISTIC * thresholds.VECTOR_BYTES
    return Plan([first, finish], 2 * chunks * problem.layout.rows * statistic_bytes)


def _gains_from_streaming(problem: Problem) -> bool:
    """It saves reading the output's old bytes. The 16-bit types are bound by arithmetic."""
    layout, itemsize = problem.layout, problem.dtypes[-1].itemsize
    return (
        itemsize == problem.real_bytes
        and problem.contiguous
        and layout.rows == 1
        and layout.length * itemsize >= thresholds.MIN_STREAMED_BYTES
    )


def _in_chunks(strategy: str, problem: Problem, target: Target) -> Step:
    """Cuts rows into chunks where there are too few of them to go round."""
    geometry = _geometry(strategy, problem, target)
    rows, length = problem.layout.rows, problem.layout.length
    strips = ceil_div(rows, geometry.width) if geometry.across else rows
    columns_per_step = 1 if geometry.across else geometry.width

    steps = ceil_div(length, columns_per_step * ceil_div(_work_items(target), strips))
    chunk_length = max(steps, thresholds.MIN_CHUNK_STEPS) * columns_per_step
    chunks = ceil_div(length, chunk_length)
    groups = min(strips * chunks, _work_items(target))
    return Step(geometry, groups, {"chunks": chunks, "chunk_length": chunk_length})


def _geometry(strategy: str, problem: Problem, target: Target) -> Geometry:
    kept_bytes = min(target.local_memory // 2, thresholds.MAX_KEPT_BYTES)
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
