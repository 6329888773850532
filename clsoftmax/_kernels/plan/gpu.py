"""Plans for GPUs: how many lanes share a row, and how much of it each holds at a time."""

from math import gcd, isqrt

from ..._backends.base import Target
from . import thresholds
from .model import (
    CUT_BYTES,
    REALS_PER_STATISTIC,
    SEGMENT_BYTES_PER_LANE,
    Geometry,
    Plan,
    Problem,
    Step,
    ceil_div,
)


def plan_rows(problem: Problem, target: Target) -> Plan:
    largest_group = _largest_group(target)
    least_rows = _least_rows(problem, largest_group)
    most_lanes = largest_group // least_rows

    # A piece is a pack, or a single value where the width is 1.
    width, ragged = _pack_width(problem)
    pieces = max(problem.layout.length // width, 1)
    piece_words = width * problem.words_per_value
    most_pieces = max(thresholds.WORDS_PER_LANE // piece_words, 1)
    roomy_group = thresholds.ROOMY_GROUP
    roomy_pieces = (target.group_registers // roomy_group - thresholds.WORKING_WORDS) // piece_words

    strategy = "registers"
    if pieces <= most_lanes * most_pieces:
        piece_bytes = width * problem.dtypes[problem.operation.lead].itemsize
        wanted = 1 if problem.across else _lanes_to_load(pieces, piece_bytes)
        needed = _ceil_power_of_two(ceil_div(pieces, most_pieces))
        lanes = min(max(wanted, needed), most_lanes)
        per_lane = _bucket(ceil_div(pieces, lanes))
    elif width > 1 and most_lanes >= roomy_group and pieces <= roomy_group * roomy_pieces:
        lanes, per_lane = roomy_group, roomy_pieces
    else:
        strategy, lanes, per_lane = "streamed", most_lanes, most_pieces

    group_size = min(max(lanes * least_rows, thresholds.SMALL_GROUP), largest_group)
    geometry = _tiled(strategy, problem, group_size, lanes, per_lane, width, ragged)
    if _gains_from_prefetch(problem, target, geometry):
        geometry = geometry._replace(rows_ahead=target.compute_units)
    return Plan([Step(geometry, _groups(geometry, problem.layout.rows))])


def plan_elements(problem: Problem, target: Target) -> Plan:
    width, ragged = _pack_width(problem)
    pieces = max(problem.layout.length // width, 1)
    most_pieces = thresholds.ELEMENTWISE_PACKS if width > 1 else thresholds.ELEMENTWISE_SINGLES
    group_size = min(thresholds.SMALL_GROUP, _largest_group(target))
    lanes = min(_ceil_power_of_two(ceil_div(pieces, most_pieces)), group_size)

    geometry = _tiled("elements", problem, group_size, lanes, most_pieces, width, ragged)
    chunks = ceil_div(pieces, lanes * most_pieces)
    return Plan(
        [Step(geometry, _groups(geometry, problem.layout.rows * chunks), {"chunks": chunks})]
    )


def plan_segments(problem: Problem, target: Target) -> Plan:
    """Five launches, or one where a row is one chunk. cl/strategies/parts/chunks.cl explains."""
    whole = _for_whole_segments(problem, target)
    chunk_length = whole.lanes * (whole.packs * whole.width + whole.singles)
    rows, chunks = problem.layout.rows, ceil_div(problem.layout.length, chunk_length)
    sizes = {"chunks": chunks, "chunk_length": chunk_length}
    within_chunks = Step(whole, _groups(whole, rows) * chunks, sizes)
    if chunks == 1:
        return Plan([within_chunks])

    locate, merge = (
        Geometry(strategy, across=False, contiguous=False, width=1, group_size=whole.group_size)
        for strategy in ("segments/locate", "segments/merge")
    )
    finish = _for_cut_segments(problem, whole)
    pieces, run = 2 * chunks * rows, isqrt(chunks - 1) + 1
    steps = [
        Step(locate, _groups(locate, chunks), sizes),
        within_chunks,
        *(
            Step(merge, _groups(merge, pieces), sizes | {"run": run, "stride": stride})
            for stride in (1, run)
        ),
        Step(finish, _groups(finish, pieces), sizes),
    ]
    return Plan(steps, chunks * CUT_BYTES + pieces * REALS_PER_STATISTIC * problem.real_bytes)


def _for_whole_segments(problem: Problem, target: Target) -> Geometry:
    by_memory = target.local_memory // SEGMENT_BYTES_PER_LANE
    group_size = _floor_power_of_two(min(thresholds.SMALL_GROUP, target.max_group_size, by_memory))

    stored_words = ceil_div(sum(problem.dtypes[i].itemsize for i in problem.element_inputs), 4)
    words = _ceil_power_of_two(max(problem.words_per_value, stored_words))
    values = thresholds.WORDS_PER_LANE // words  # At most 32: a lane marks them in one word.
    most_lanes = group_size // _least_rows(problem, group_size)
    lanes = min(_ceil_power_of_two(ceil_div(problem.layout.length, values)), most_lanes)
    width = min(_aligned_width(problem), values)
    per_lane = values // width
    return _tiled("segments/whole", problem, group_size, lanes, per_lane, width, ragged=False)


def _for_cut_segments(problem: Problem, whole: Geometry) -> Geometry:
    width = _shared_width(problem)
    per_lane = thresholds.ELEMENTWISE_PACKS if width > 1 else thresholds.ELEMENTWISE_SINGLES
    lanes = ceil_div(whole.lanes, thresholds.FINISHING_SHARE)
    return _tiled("segments/finish", problem, whole.group_size, lanes, per_lane, width, ragged=True)


def _tiled(
    strategy: str,
    problem: Problem,
    group_size: int,
    lanes: int,
    per_lane: int,
    width: int,
    ragged: bool,
) -> Geometry:
    """Each lane gets `per_lane` pieces, and singles enough for a row's ragged ends."""
    if width == 1:
        packs, singles = 0, per_lane
    else:
        packs, singles = per_lane, ceil_div(2 * (width - 1), lanes) if ragged else 0
    across, contiguous = problem.across, problem.contiguous
    return Geometry(strategy, across, contiguous, width, group_size, lanes, packs, singles)


def _groups(geometry: Geometry, rows: int) -> int:
    return ceil_div(rows, geometry.group_size // geometry.lanes)


def _largest_group(target: Target) -> int:
    by_memory = target.local_memory // thresholds.LOCAL_BYTES_PER_LANE
    return _floor_power_of_two(min(thresholds.LARGEST_GROUP, target.max_group_size, by_memory))


def _least_rows(problem: Problem, group_size: int) -> int:
    wanted = min(thresholds.ROWS_FOR_COALESCING, group_size) if problem.across else 1
    return min(wanted, _ceil_power_of_two(problem.layout.rows))


def _gains_from_prefetch(problem: Problem, target: Target, geometry: Geometry) -> bool:
    values = geometry.lanes * geometry.packs * geometry.width
    registers = values * problem.words_per_value + geometry.lanes * thresholds.WORKING_WORDS
    row_bytes = values * sum(problem.dtypes[i].itemsize for i in problem.element_inputs)
    return (
        geometry.strategy == "registers"
        and target.ptx >= thresholds.PREFETCHING_PTX
        and 2 * registers > target.group_registers  # No second group fits beside it.
        and row_bytes <= thresholds.MAX_PREFETCHED_BYTES
    )


def _lanes_to_load(pieces: int, piece_bytes: int) -> int:
    lanes = min(pieces, 2)  # A lone lane's 16 bytes would be half of a memory sector.
    for most_lanes, load in thresholds.LOADS_PER_LANE:
        while lanes < most_lanes and pieces * piece_bytes > lanes * load:
            lanes *= 2
    return lanes


def _pack_width(problem: Problem) -> tuple[int, bool]:
    """The most values that one access should move, and whether rows then have ragged ends."""
    length = problem.layout.length
    width, aligned = _shared_width(problem), _aligned_width(problem)
    while width > aligned or length % width:
        if length >= thresholds.MIN_RAGGED_PACKS * width:
            return width, True
        width //= 2
    return width, False


def _shared_width(problem: Problem) -> int:
    """The widest pack whose boundaries fall at the same columns in every array."""
    differences = [shift - entry[0] for entry in _row_shifts(problem) for shift in entry]
    return gcd(_widest_pack(problem), *differences)


def _aligned_width(problem: Problem) -> int:
    """The widest pack at whose boundary every row starts."""
    return gcd(_widest_pack(problem), *(shift for entry in _row_shifts(problem) for shift in entry))


def _widest_pack(problem: Problem) -> int:
    dtypes = [problem.dtypes[i] for i in problem.element_operands]
    if problem.across or not problem.contiguous or not all(dtype.is_float for dtype in dtypes):
        return 1
    return thresholds.PACK_BYTES // max(dtype.itemsize for dtype in dtypes)


def _row_shifts(problem: Problem) -> list[list[int]]:
    """Each entry lists, for every array, something that moves the start of a row."""
    operands = problem.element_operands
    shifts = [[problem.misalignments[i] // problem.dtypes[i].itemsize for i in operands]]
    return shifts + [[dim.strides[i] for i in operands] for dim in problem.layout.row_dims]


def _bucket(count: int) -> int:
    """Rounds up to one of 1, 2, 3, 4, 6, 8, 12, 16, 24, ..."""
    power = _ceil_power_of_two(count)
    return power * 3 // 4 if count <= power * 3 // 4 else power


def _ceil_power_of_two(n: int) -> int:
    return 1 << (n - 1).bit_length()


def _floor_power_of_two(n: int) -> int:
    return 1 << (n.bit_length() - 1)
