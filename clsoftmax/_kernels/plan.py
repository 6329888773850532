"""Chooses a strategy and its geometry from a layout and a device's limits.

Planning is pure, and every threshold is here. Row lengths fall into buckets, so that few
kernels serve all of them.
"""

from typing import NamedTuple

from .._backends.base import Target
from .._dtypes import FLOAT64, DType
from .._operations import Operation
from .layout import Layout

# GPUs. A word is 32 bits of a register, and a lane is one of the work-items that share a row.
PACK_BYTES = 16
PREFERRED_PACKS = 4
PREFERRED_SINGLES = 8
MAX_WORDS_PER_LANE = 32
SMALL_GROUP = 128
LARGEST_GROUP = 1024
STREAMED_GROUP = 512
STREAMED_WORDS_PER_LANE = 16
ROWS_FOR_COALESCING = 32
LOCAL_BYTES_PER_LANE = 32
MIN_RAGGED_PACKS = 16

# CPUs.
VECTOR_BYTES = 64
MAX_KEPT_BYTES = 512 * 1024
BLOCKS_PER_CORE = 8


class Geometry(NamedTuple):
    """What a kernel is compiled for. The templates in cl/strategies/ explain each field."""

    strategy: str
    across: bool  # Neighbouring lanes, or vector components, work on different rows.
    contiguous: bool  # And those neighbours are adjacent in every array.
    width: int
    group_size: int = 1
    lanes: int = 1
    packs: int = 0
    singles: int = 0
    kept_steps: int = 0


class Plan(NamedTuple):
    geometry: Geometry
    groups: int

    def __str__(self) -> str:
        g = self.geometry
        walk = f"{g.strategy} strategy {'across' if g.across else 'along'} rows"
        if g.strategy == "cpu":
            return f"{walk}: {self.groups} work-items, vectors of {g.width}"
        return (
            f"{walk}: {self.groups} groups of {g.group_size}, {g.lanes} lanes a row, "
            f"each with {g.packs} packs of {g.width} and {g.singles} single values"
        )


class Problem(NamedTuple):
    """`dtypes` and `misalignments` have an entry for each operand, the output last."""

    operation: Operation
    layout: Layout
    dtypes: tuple[DType, ...]
    misalignments: tuple[int, ...]  # The first element's address, modulo PACK_BYTES.

    @property
    def elementwise(self) -> list[int]:
        return [i for i, operand in enumerate(self.operation.operands) if not operand.per_row]

    @property
    def real_bytes(self) -> int:
        return 8 if self.dtypes[-1] is FLOAT64 else 4

    @property
    def words_per_value(self) -> int:
        inputs = sum(not operand.per_row for operand in self.operation.inputs)
        return inputs * self.real_bytes // 4


def plan(problem: Problem, target: Target) -> Plan:
    layout = problem.layout
    row, column = layout.row_dims[-1], layout.column_dims[-1]
    lead = len(problem.operation.inputs) - 1
    across = layout.length == 1 or 0 < abs(row.strides[lead]) < abs(column.strides[lead])
    neighbours = row if across else column
    contiguous = (across or len(layout.column_dims) == 1) and all(
        neighbours.strides[i] == 1 for i in problem.elementwise
    )
    if target.cpu:
        return _plan_cpu(problem, target, across, contiguous)

    geometry = _gpu_geometry(problem, target, across, contiguous)
    return Plan(geometry, _ceil_div(layout.rows, geometry.group_size // geometry.lanes))


def _plan_cpu(problem: Problem, target: Target, across: bool, contiguous: bool) -> Plan:
    kept_bytes = min(target.local_memory // 2, MAX_KEPT_BYTES)
    geometry = Geometry(
        "cpu",
        across,
        contiguous,
        width=VECTOR_BYTES // problem.real_bytes,
        kept_steps=kept_bytes // VECTOR_BYTES if problem.operation.reuses_terms else 0,
    )
    return Plan(geometry, min(problem.layout.rows, target.compute_units * BLOCKS_PER_CORE))


def _gpu_geometry(problem: Problem, target: Target, across: bool, contiguous: bool) -> Geometry:
    layout = problem.layout
    largest_group = _floor_power_of_two(
        min(LARGEST_GROUP, target.max_group_size, target.local_memory // LOCAL_BYTES_PER_LANE)
    )
    width, ragged = _pack_width(problem) if contiguous and not across else (1, False)
    pieces = max(layout.length // width, 1)  # Packs, or singles where the width is 1.
    words_per_piece = width * problem.words_per_value
    most_pieces = max(MAX_WORDS_PER_LANE // words_per_piece, 1)

    if across:
        least_rows = min(ROWS_FOR_COALESCING, _ceil_power_of_two(layout.rows), largest_group)
        preferred = most_pieces
    else:
        least_rows = 1
        preferred = min(PREFERRED_PACKS if width > 1 else PREFERRED_SINGLES, most_pieces)
    lanes = min(_ceil_power_of_two(_ceil_div(pieces, preferred)), largest_group // least_rows)
    per_lane = _bucket(_ceil_div(pieces, lanes))

    strategy = "registers"
    if per_lane > most_pieces:
        strategy = "streamed"
        lanes = min(lanes, STREAMED_GROUP // least_rows)
        per_lane = max(STREAMED_WORDS_PER_LANE // words_per_piece, 1)

    group_size = min(max(lanes * least_rows, SMALL_GROUP), largest_group)
    if width == 1:
        packs, singles = 0, per_lane
    else:
        packs, singles = per_lane, _ceil_div(2 * (width - 1), lanes) if ragged else 0
    return Geometry(strategy, across, contiguous, width, group_size, lanes, packs, singles)


def _pack_width(problem: Problem) -> tuple[int, bool]:
    """The most values that one access can move, and whether rows then have ragged ends."""
    operands = problem.elementwise
    dtypes = [problem.dtypes[i] for i in operands]
    if not all(dtype.is_float for dtype in dtypes):
        return 1, False

    # Each entry lists, for every operand, something that moves the start of a row.
    shifts = [[problem.misalignments[i] // problem.dtypes[i].itemsize for i in operands]]
    shifts += [[dim.strides[i] for i in operands] for dim in problem.layout.row_dims]
    length = problem.layout.length

    width = PACK_BYTES // max(dtype.itemsize for dtype in dtypes)
    while width > 1:
        remainders = [{shift % width for shift in entry} for entry in shifts]
        if length % width == 0 and all(found == {0} for found in remainders):
            return width, False
        if length >= MIN_RAGGED_PACKS * width and all(len(found) == 1 for found in remainders):
            return width, True
        width //= 2
    return 1, False


def _bucket(count: int) -> int:
    """Rounds up to one of 1, 2, 3, 4, 6, 8, 12, 16, 24, ..."""
    power = _ceil_power_of_two(count)
    return power * 3 // 4 if count <= power * 3 // 4 else power


def _ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def _ceil_power_of_two(n: int) -> int:
    return 1 << (n - 1).bit_length()


def _floor_power_of_two(n: int) -> int:
    return 1 << (n.bit_length() - 1)
