"""Chooses a strategy and its geometry from a layout and a device's limits.

Planning is pure, and all its thresholds are here. Row lengths fall into buckets, so that few
kernels serve all of them.
"""

from typing import NamedTuple

from .._backends.base import Target
from .._dtypes import FLOAT64, DType
from .._operations import Operation
from .layout import Layout

# GPUs. A lane is one of the work-items that share a row, and a word is a 32-bit register.
PACK_BYTES = 16
MIN_RAGGED_PACKS = 16  # In shorter rows the ragged ends would cost more than narrower packs do.
SMALL_GROUP = 128
LARGEST_GROUP = 1024
LOCAL_BYTES_PER_LANE = 32
ROWS_FOR_COALESCING = 32
WORDS_PER_LANE = 32
# A row gets more lanes until each has so few bytes to load: (up to this many lanes, bytes).
LOADS_PER_LANE = ((128, 32), (512, 64))
# Where a device reports its registers, a group of this size can fill them with one row.
ROOMY_GROUP = 512
WORKING_WORDS = 24
# From this compute capability on, the L2 cache has room for a row of this size a compute unit.
PREFETCHING_PTX = 90
MAX_PREFETCHED_BYTES = 104 * 1024

# CPUs.
VECTOR_BYTES = 64
BLOCK_BYTES = 16 * 1024
MAX_KEPT_BYTES = 512 * 1024
ITEMS_PER_CORE = 8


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
    rows_ahead: int = 0
    block_steps: int = 0
    kept_blocks: int = 0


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
    def elementwise_inputs(self) -> list[int]:
        return [i for i, operand in enumerate(self.operation.inputs) if not operand.per_row]

    @property
    def real_bytes(self) -> int:
        return 8 if self.dtypes[-1] is FLOAT64 else 4

    @property
    def words_per_value(self) -> int:
        return len(self.elementwise_inputs) * self.real_bytes // 4


def plan(problem: Problem, target: Target) -> Plan:
    layout = problem.layout
    row, column = layout.row_dims[-1], layout.column_dims[-1]
    lead = problem.operation.lead
    across = layout.length == 1 or 0 < abs(row.strides[lead]) < abs(column.strides[lead])
    neighbours = row if across else column
    contiguous = (across or len(layout.column_dims) == 1) and all(
        neighbours.strides[i] == 1 for i in problem.elementwise
    )
    if target.cpu:
        return _plan_cpu(problem, target, across, contiguous)

    geometry = _gpu_geometry(problem, target, across, contiguous)
    if _gains_from_prefetch(problem, target, geometry):
        geometry = geometry._replace(rows_ahead=target.compute_units)
    return Plan(geometry, _ceil_div(layout.rows, geometry.group_size // geometry.lanes))


def _plan_cpu(problem: Problem, target: Target, across: bool, contiguous: bool) -> Plan:
    kept_bytes = min(target.local_memory // 2, MAX_KEPT_BYTES)
    geometry = Geometry(
        "cpu",
        across,
        contiguous,
        width=VECTOR_BYTES // problem.real_bytes,
        block_steps=BLOCK_BYTES // VECTOR_BYTES,
        kept_blocks=kept_bytes // BLOCK_BYTES if problem.operation.reuses_terms else 0,
    )
    return Plan(geometry, min(problem.layout.rows, target.compute_units * ITEMS_PER_CORE))


def _gpu_geometry(problem: Problem, target: Target, across: bool, contiguous: bool) -> Geometry:
    layout = problem.layout
    largest_group = _floor_power_of_two(
        min(LARGEST_GROUP, target.max_group_size, target.local_memory // LOCAL_BYTES_PER_LANE)
    )
    least_rows = min(ROWS_FOR_COALESCING, largest_group) if across else 1
    least_rows = min(least_rows, _ceil_power_of_two(layout.rows))
    most_lanes = largest_group // least_rows

    # A piece is a pack, or a single value where the width is 1.
    width, ragged = _pack_width(problem) if contiguous and not across else (1, False)
    pieces = max(layout.length // width, 1)
    piece_words = width * problem.words_per_value
    most_pieces = max(WORDS_PER_LANE // piece_words, 1)
    roomy_pieces = (target.group_registers // ROOMY_GROUP - WORKING_WORDS) // piece_words

    strategy = "registers"
    if pieces <= most_lanes * most_pieces:
        piece_bytes = width * problem.dtypes[problem.operation.lead].itemsize
        wanted = 1 if across else _lanes_to_load(pieces, piece_bytes)
        needed = _ceil_power_of_two(_ceil_div(pieces, most_pieces))
        lanes = min(max(wanted, needed), most_lanes)
        per_lane = _bucket(_ceil_div(pieces, lanes))
    elif width > 1 and most_lanes >= ROOMY_GROUP and pieces <= ROOMY_GROUP * roomy_pieces:
        lanes, per_lane = ROOMY_GROUP, roomy_pieces
    else:
        strategy, lanes, per_lane = "streamed", most_lanes, most_pieces

    group_size = min(max(lanes * least_rows, SMALL_GROUP), largest_group)
    if width == 1:
        packs, singles = 0, per_lane
    else:
        packs, singles = per_lane, _ceil_div(2 * (width - 1), lanes) if ragged else 0
    return Geometry(strategy, across, contiguous, width, group_size, lanes, packs, singles)


def _gains_from_prefetch(problem: Problem, target: Target, geometry: Geometry) -> bool:
    values = geometry.lanes * geometry.packs * geometry.width
    registers = values * problem.words_per_value + geometry.lanes * WORKING_WORDS
    row_bytes = values * sum(problem.dtypes[i].itemsize for i in problem.elementwise_inputs)
    return (
        geometry.strategy == "registers"
        and target.ptx >= PREFETCHING_PTX
        and 2 * registers > target.group_registers  # No second group fits beside it.
        and row_bytes <= MAX_PREFETCHED_BYTES
    )


def _lanes_to_load(pieces: int, piece_bytes: int) -> int:
    lanes = min(pieces, 2)  # A lone lane's 16 bytes would be half of a memory sector.
    for most_lanes, load in LOADS_PER_LANE:
        while lanes < most_lanes and pieces * piece_bytes > lanes * load:
            lanes *= 2
    return lanes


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
