"""What a planner is given, and what it answers."""

from functools import cache
from typing import Any, NamedTuple

from ..._core.dtypes import FLOAT32, DType
from ..._core.operands import BIAS, COEFFICIENTS, MASK, OFFSETS, Holds
from ..._core.operation import Operation
from ..layout import Layout
from . import thresholds
from .thresholds import PACK_BYTES

# What kernels keep in scratch and in local memory. They assert that it fits.
CUT_BYTES = 24
SEGMENT_BYTES_PER_LANE = 288
TOTAL_REALS = 4
STRETCH_STEPS = 128
SHORT_SEGMENT = 64
SLOTS_PER_ENTRY = 2
FOLDED_RUN = 16
BAND_LEVELS = 12


class Computation(NamedTuple):
    """What a kernel computes, on any device and at any shape."""

    operation: Operation
    dtypes: tuple[DType, ...]  # One for each operand.
    real: DType  # The type of the arithmetic.
    accumulate: bool = False

    @property
    def band_vectors_per_tile(self) -> int:
        """Of a CPU's local memory. Its kernel asserts that this is enough."""
        statistics = (BAND_LEVELS + 1) * self.operation.statistic_reals
        constants, bounds, summary = len(self.dtypes) + 8, 8, 8
        return statistics + constants + bounds + summary

    @property
    def has_quick_cap(self) -> bool:
        """Whether a GPU may leave out the cap's formula for logits near 0."""
        if not (self.operation.low_cap and self.real is FLOAT32):
            return False
        return self.dtypes[[each.name for each in self.operation.inputs].index("x")].is_16_bit_float


class Workload:
    """What plans need of a computation and its arrays' alignment, found once for all shapes."""

    def __init__(self, computation: Computation, misalignments: tuple[int, ...]) -> None:
        """A misalignment is a first element's address, modulo PACK_BYTES."""
        self.computation, self.misalignments = computation, misalignments
        self.operation, self.dtypes, real, self.accumulate = computation
        operation, itemsizes = self.operation, [dtype.itemsize for dtype in self.dtypes]
        operands, first_output = operation.operands, len(operation.inputs)
        self.element_operands = [i for i, operand in enumerate(operands) if operand.per_element]
        self.element_inputs = [i for i in self.element_operands if i < first_output]
        self.element_outputs = [i for i in self.element_operands if i >= first_output]
        self.broadcasts = any(operands[i].broadcasts for i in self.element_operands)
        self.looked_up = [i for i, each in enumerate(operands) if each.is_table or each.is_list]
        # With coefficients a row is costly to summarize, and each of its lanes does that.
        suits_few_lanes = not operation.adjusted or COEFFICIENTS in operands
        self.reduces = operation.outputs[0].per_row and suits_few_lanes
        self.segmented = OFFSETS in operands
        self.starts = [shift // size for shift, size in zip(misalignments, itemsizes, strict=True)]

        self.real_bytes, self.out_dtype = real.itemsize, self.dtypes[first_output]
        self.lead_itemsize = itemsizes[operation.lead]
        self.statistic_bytes = operation.statistic_reals * real.itemsize  # For one row.
        self.input_bytes = sum(itemsizes[i] for i in self.element_inputs)  # For one element.
        # What a result is made from. A bias joins its logit, and a mask takes a bit.
        held = [i for i in self.element_inputs if operands[i] not in (BIAS, MASK)]
        adds_a_slope = operation.has_slopes and operands[operation.lead].holds is Holds.LOGITS
        self.words_per_value = (len(held) + adds_a_slope) * real.itemsize // 4

        self.one_itemsize = len({itemsizes[i] for i in self.element_operands}) == 1
        numbers = [i for i in self.element_operands if operands[i].holds is not Holds.FLAGS]
        # A pack's padding is in its own type, and an integer can hold no -inf.
        packs = all(self.dtypes[i].is_float or operands[i].holds is Holds.REALS for i in numbers)
        self.pack_width = PACK_BYTES // max(itemsizes[i] for i in numbers) if packs else 1
        self.geometries: dict[Any, Geometry | None] = {}  # Those that planners have found for it.


@cache
def workload_for(
    operation: Operation,
    dtypes: tuple[DType, ...],
    real: DType,
    accumulate: bool,
    misalignments: tuple[int, ...],
) -> Workload:
    return Workload(Computation(operation, dtypes, real, accumulate), misalignments)


class Problem:
    """A workload at one layout. Each new shape makes one, so this does the least that it can."""

    def __init__(self, work: Workload, layout: Layout, window: int = 0, listed: int = 0) -> None:
        """`window` is the most columns that a row reads, and `listed` the length of its lists."""
        self.work, self.layout, self.window, self.listed = work, layout, window, listed
        operation, row, column = work.operation, layout.row_dims[-1], layout.column_dims[-1]
        # Whether neighbouring rows are nearer in memory than neighbouring columns.
        nearer = 0 < abs(row.strides[operation.lead]) < abs(column.strides[operation.lead])
        self.across = (nearer or layout.length == 1) and operation.statistic is not None

        # An operand repeats if it is broadcast over the nearer neighbours, and else it runs.
        dims, running = [row] if self.across else layout.column_dims, work.element_operands
        self.repeating: tuple[str, ...] = ()
        for i in running if work.broadcasts else ():
            if operation.operands[i].broadcasts and not any(dim.strides[i] for dim in dims):
                self.repeating += (operation.operands[i].name,)
                running = [other for other in running if other != i]
        self.running_operands, self.contiguous = running, len(dims) == 1
        for i in running:
            self.contiguous &= dims[0].strides[i] == 1

    @property
    def small_strides(self) -> tuple[int, ...]:
        """Those of interleaved arrays. Compiled in, they leave an access no address to compute."""
        strides = [self.layout.column_dims[0].strides[i] for i in self.work.element_operands]
        return (*strides,) if not self.contiguous and {*strides} <= {0, 1, 2} else ()

    @property
    def far_columns(self) -> bool:
        adjacent = self.contiguous and not self.across
        return (
            not adjacent
            and max(map(abs, self.layout.column_dims[0].strides)) >= thresholds.FAR_STRIDE
        )

    @property
    def slab_rows(self) -> int:
        """How many rows interleave, if every array is a sequence of such slabs, and else 0."""
        return 0 if self.without_slabs() else self.interleaved_rows

    @property
    def interleaved_rows(self) -> int:
        return self.layout.row_dims[-1].extent if self.across else 1

    def without_slabs(self) -> list[int]:
        """The arrays of elements that are no sequence of slabs."""
        operands = self.work.element_operands
        if not self.contiguous or len(self.layout.column_dims) > 1:
            return operands
        *outer, inner = self.layout.row_dims
        slabs = [dim for dim in (outer if self.across else [*outer, inner]) if dim.extent > 1]
        step, others = self.interleaved_rows, set()
        for dim in reversed([*slabs, *self.layout.column_dims]):
            others |= {i for i in operands if dim.strides[i] != step}
            step *= dim.extent
        return [i for i in operands if i in others or i not in self.running_operands]


class Geometry(NamedTuple):
    """What a kernel is compiled for. The templates in cl/strategies/ explain each field."""

    strategy: str  # Its template, in the folder cpu, gpu or tokens.
    across: bool  # Neighbouring lanes, or vector components, work on different rows.
    contiguous: bool  # And those neighbours are adjacent in every array.
    width: int
    group_size: int = 1
    lanes: int = 1
    packs: int = 0
    scalars: int = 0
    skewed: bool = False
    sure_accesses: int = 0
    far_columns: bool = False  # The bytes between neighbouring columns may not fit an int.
    held_tiles: int = 0
    holds_shares: bool = False
    groups_ahead: int = 0
    block_steps: int = 0
    kept_blocks: int = 0
    terms_in_out: bool = False
    in_pieces: bool = False  # Along a row, a CPU's vector has a few pieces of adjacent values.
    streaming: bool = False  # A CPU's stores pass its caches by.
    repeating: tuple[str, ...] = ()  # Inputs in which those neighbours share one value.
    without_slabs: tuple[str, ...] = ()  # Inputs that are read where they lie.
    cuts_rows: bool = False  # Lanes go no further than a row's valid length.
    column_strides: tuple[int, ...] = ()  # One for each array of elements, if they are compiled in.
    capacity: int = 0  # How many tokens a group lists or counts in local memory.
    may_overflow: bool = False  # A row may have more.

    @property
    def depth(self) -> int:
        """How many rows a GPU's lane works on."""
        return self.width if self.across and self.strategy != "slabs" else 1


class Step(NamedTuple):
    """One launch. `sizes` are arguments of its kernel, beyond those of the layout."""

    geometry: Geometry
    groups: int
    sizes: dict[str, int] = {}  # noqa: RUF012

    def __str__(self) -> str:
        g = self.geometry
        walk = f"{g.strategy} strategy {'across' if g.across else 'along'} rows"
        if g.block_steps:
            return f"{walk}: {self.groups} work-items, vectors of {g.width}"
        shared = "block" if g.capacity or g.strategy == "blocks" else "row"
        return (
            f"{walk}: {self.groups} groups of {g.group_size}, {g.lanes} lanes a {shared}, "
            f"each with {g.packs} packs of {g.width} and {g.scalars} scalars"
        )


class Plan(NamedTuple):
    steps: list[Step]
    scratch_bytes: int = 0
    zeroed: bool = False  # The scratch memory must start as zeros.


def with_total(problem: Problem, elements: Step, adding_up: Geometry) -> Plan:
    """An elementwise launch, and another where its groups each leave a part of a total."""
    if not problem.work.operation.has_total or elements.groups == 1:
        return Plan([elements])
    partial_bytes = TOTAL_REALS * problem.work.real_bytes * adding_up.width
    second = Step(adding_up, 1, {"partials": elements.groups})
    return Plan([elements, second], elements.groups * partial_bytes)


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def ceil_power_of_two(n: int) -> int:
    return 1 << (n - 1).bit_length()
