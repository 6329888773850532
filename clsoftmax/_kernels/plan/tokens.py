"""Plans for the kernels in cl/tokens/, which CPUs and GPUs share."""

from ..._backends.base import Target
from ..._core.draws import BLOCK
from . import thresholds
from .cpu.row_tiles import work_items
from .gpu.tiles import floor_power_of_two
from .model import Geometry, Plan, Problem, Step, ceil_div

_BIN_BYTES, _COUNT_BYTES = 8, 4


def plan(problem: Problem, target: Target) -> Plan:
    if problem.work.operation.has("tokens"):
        return _plan_penalties(problem, target)
    rows, blocks = problem.layout.rows, ceil_div(problem.layout.length, BLOCK)
    choice = _choosing(problem, target)
    if blocks <= choice.kept_blocks:
        return Plan([_step(choice, rows, target)])

    values = thresholds.SUMMARIZING_BYTES_PER_LANE // max(problem.work.input_bytes, 2)
    first = _geometry("blocks", problem, target, thresholds.SUMMARIZING_GROUP, values)
    chunks = ceil_div(blocks, first.group_size // first.lanes)
    steps = [_step(first, rows * chunks, target), _step(choice, rows, target)]
    return Plan(steps, rows * blocks * _summary_bytes(problem))


def _choosing(problem: Problem, target: Target) -> Geometry:
    """Its list and bins take half of local memory at most, and its lanes or summaries a quarter."""
    length, rank_bytes = problem.layout.length, 2 * problem.work.real_bytes
    room = floor_power_of_two(target.local_memory // 2 // (rank_bytes + _BIN_BYTES))
    capacity = min(thresholds.MOST_LISTED, room)
    if target.cpu:
        size, room = 1, target.local_memory // 4 // _summary_bytes(problem)
        longest = min(thresholds.MOST_KEPT_SUMMARIES, room) * BLOCK
    else:
        fitting = (each for each in thresholds.CHOOSING_GROUPS if length <= each[0])
        longest, size = next(fitting, (0, thresholds.LARGEST_CHOOSING_GROUP))
        size = min(size, floor_power_of_two(target.local_memory // 4 // (rank_bytes + 8)))
        capacity = min(capacity, longest or capacity)
    values = thresholds.CHOOSING_VALUES_PER_LANE
    if not (longest or target.few_registers) and problem.work.real_bytes == 4:
        values = thresholds.LONG_CHOOSING_VALUES_PER_LANE
    geometry = _geometry("choice", problem, target, size, values)
    overflows = target.cpu or not 0 < longest <= capacity
    return geometry._replace(
        kept_blocks=longest // BLOCK, capacity=capacity, may_overflow=overflows
    )


def _plan_penalties(problem: Problem, target: Target) -> Plan:
    most = thresholds.MOST_COUNTS_ON_A_CPU if target.cpu else thresholds.MOST_COUNTS
    window = min(most, floor_power_of_two(target.local_memory // 2 // _COUNT_BYTES))
    size, values = thresholds.PENALIZING_GROUP, thresholds.CHOOSING_VALUES_PER_LANE
    geometry = _geometry("penalties", problem, target, size, values)._replace(capacity=window)
    windows = problem.layout.rows * ceil_div(problem.layout.length, window)
    return Plan([_step(geometry, windows, target)])


def _geometry(strategy: str, problem: Problem, target: Target, size: int, values: int) -> Geometry:
    """A GPU's group has up to `size` lanes, which hold about so many values of a block each."""
    strides = problem.layout.column_dims[0].strides
    contiguous = all(strides[i] == 1 for i in problem.work.element_operands)
    if target.cpu:
        width = thresholds.VECTOR_BYTES // problem.work.real_bytes
        return Geometry(strategy, False, contiguous, width, block_steps=BLOCK // width)
    size, width = min(size, floor_power_of_two(target.max_group_size)), problem.work.pack_width
    lanes = min(BLOCK // floor_power_of_two(max(values, width)), size)
    packs, scalars = (BLOCK // lanes // width, 0) if width > 1 else (0, BLOCK // lanes)
    return Geometry(strategy, False, contiguous, width, size, lanes, packs, scalars)


def _step(geometry: Geometry, units: int, target: Target) -> Step:
    return Step(geometry, min(units, work_items(target)) if target.cpu else units)


def _summary_bytes(problem: Problem) -> int:
    return 2 * problem.work.real_bytes
