"""What a planner is given, and what it answers."""

from typing import NamedTuple

from ..._dtypes import FLOAT64, DType
from ..._operations import BIAS, MASK, Operation
from ..layout import Dimension, Layout

# What kernels keep in scratch and in local memory. They assert that it fits.
CUT_BYTES = 24
SEGMENT_BYTES_PER_LANE = 276


class Problem(NamedTuple):
    """`dtypes` and `misalignments` have an entry for each operand."""

    operation: Operation
    layout: Layout
    dtypes: tuple[DType, ...]
    misalignments: tuple[int, ...]  # The first element's address, modulo PACK_BYTES.
    segmented: bool = False
    accumulate: bool = False

    @property
    def element_operands(self) -> list[int]:
        return [i for i, operand in enumerate(self.operation.operands) if operand.per_element]

    @property
    def element_inputs(self) -> list[int]:
        return [i for i, operand in enumerate(self.operation.inputs) if operand.per_element]

    @property
    def real_bytes(self) -> int:
        return 8 if self.out_dtype is FLOAT64 else 4

    @property
    def out_dtype(self) -> DType:
        return self.dtypes[len(self.operation.inputs)]

    @property
    def statistic_bytes(self) -> int:
        """For one row."""
        return self.operation.statistic_reals * self.real_bytes

    @property
    def lead_itemsize(self) -> int:
        return self.dtypes[self.operation.lead].itemsize

    @property
    def input_bytes(self) -> int:
        """What the inputs store for one element."""
        return sum(self.dtypes[i].itemsize for i in self.element_inputs)

    @property
    def words_per_value(self) -> int:
        """What a result is made from. A bias joins its logit, and a mask takes a bit."""
        inputs = [self.operation.inputs[i] for i in self.element_inputs]
        return sum(operand not in (BIAS, MASK) for operand in inputs) * self.real_bytes // 4

    @property
    def across(self) -> bool:
        """Whether neighbouring rows are nearer in memory than neighbouring columns."""
        if self.operation.elementwise:
            return False
        row, column = self.layout.row_dims[-1], self.layout.column_dims[-1]
        lead = self.operation.lead
        return self.layout.length == 1 or 0 < abs(row.strides[lead]) < abs(column.strides[lead])

    @property
    def contiguous(self) -> bool:
        """Whether the nearer neighbours are adjacent in every array that does not repeat."""
        dims = self._nearer_dims
        return len(dims) == 1 and all(dims[0].strides[i] == 1 for i in self.running_operands)

    @property
    def running_operands(self) -> list[int]:
        """The element operands, but for those that are broadcast over the nearer neighbours."""
        operands, dims = self.operation.operands, self._nearer_dims
        return [
            i
            for i in self.element_operands
            if not operands[i].broadcasts or any(dim.strides[i] for dim in dims)
        ]

    @property
    def repeating(self) -> tuple[str, ...]:
        """The names of the others."""
        others = sorted({*self.element_operands} - {*self.running_operands})
        return tuple([self.operation.operands[i].name for i in others])

    @property
    def _nearer_dims(self) -> tuple[Dimension, ...]:
        return self.layout.row_dims[-1:] if self.across else self.layout.column_dims

    @property
    def slab_rows(self) -> int:
        """How many rows interleave, if every array is a sequence of such slabs, and else 0."""
        *outer, inner = self.layout.row_dims
        rows = step = inner.extent if self.across else 1
        slabs = [dim for dim in (outer if self.across else [*outer, inner]) if dim.extent > 1]
        for dim in reversed([*slabs, *self.layout.column_dims]):
            if any(dim.strides[i] != step for i in self.element_operands):
                return 0
            step *= dim.extent
        return rows if self.contiguous and len(self.layout.column_dims) == 1 else 0


class Geometry(NamedTuple):
    """What a kernel is compiled for. The templates in cl/strategies/ explain each field."""

    strategy: str  # Its template, in the folder cpu or gpu.
    across: bool  # Neighbouring lanes, or vector components, work on different rows.
    contiguous: bool  # And those neighbours are adjacent in every array.
    width: int
    group_size: int = 1
    lanes: int = 1
    packs: int = 0
    singles: int = 0
    skewed: bool = False
    sure_singles: int = 0
    held_tiles: int = 0
    groups_ahead: int = 0
    block_steps: int = 0
    kept_blocks: int = 0
    terms_in_out: bool = False
    streaming: bool = False  # A CPU's stores pass its caches by.
    repeating: tuple[str, ...] = ()  # Inputs in which those neighbours share one value.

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
        return (
            f"{walk}: {self.groups} groups of {g.group_size}, {g.lanes} lanes a row, "
            f"each with {g.packs} packs of {g.width} and {g.singles} single values"
        )


class Plan(NamedTuple):
    steps: list[Step]
    scratch_bytes: int = 0
    zeroed: bool = False  # The scratch memory must start as zeros.


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)
