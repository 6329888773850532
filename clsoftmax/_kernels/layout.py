"""Sees arrays of any rank and strides as rows and columns, in as few dimensions as possible."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._core.views import Axes, Shape, Strides


@dataclass(slots=True)
class Dimension:
    extent: int
    strides: Strides  # In elements, one for each operand and then each affine index.


@dataclass(slots=True)
class Layout:
    """The dimensions that number the rows, and those within a row. Both end with the fastest."""

    rows: int
    length: int
    row_dims: list[Dimension]
    column_dims: list[Dimension]

    def sizes(self) -> list[int]:
        """Every number that a kernel needs, in the order of `size_names`."""
        sizes = [self.rows, self.length]
        for dim in self.row_dims + self.column_dims:
            sizes += dim.extent, *dim.strides
        return sizes


def size_names(strided: Sequence[str], row_rank: int, column_rank: int) -> list[str]:
    """`strided` names the operands and the affine indices."""
    names = ["rows", "length"]
    for kind, rank in ("row", row_rank), ("column", column_rank):
        for dim in range(rank):
            names.append(f"{kind}_extent{dim}")
            names.extend(f"{name}_{kind}_stride{dim}" for name in strided)
    return names


def lay_out(shape: Shape, axes: Axes, strides: Sequence[Strides], lead: int) -> Layout:
    """Orders the axes as operand `lead` has them, and joins those that run on evenly in all."""
    layout, of_axis, slowness = Layout(1, 1, [], []), [*zip(*strides, strict=True)], strides[lead]
    for axis in sorted(range(len(shape)), key=[*map(abs, slowness)].__getitem__, reverse=True):
        extent, steps = shape[axis], of_axis[axis]
        if extent == 1:
            continue
        if axis in axes:
            dims, layout.length = layout.column_dims, layout.length * extent
        else:
            dims, layout.rows = layout.row_dims, layout.rows * extent
        if dims and dims[-1].strides == tuple([extent * step for step in steps]):
            extent *= dims.pop().extent
        dims.append(Dimension(extent, steps))
    for dims in layout.row_dims, layout.column_dims:
        if not dims:
            dims.append(Dimension(1, (0,) * len(strides)))
    return layout


def lay_out_elements(shape: Shape, strides: Sequence[Strides], lead: int) -> Layout:
    """Where elements stand alone, a row is the longest even run of operand `lead`'s."""
    if 0 in shape:  # Its total is still to be written.
        return lay_out((0,), (0,), [(1,)] * len(strides), lead)
    whole = lay_out(shape, tuple(range(len(shape))), strides, lead)
    *outer, run = whole.column_dims
    return Layout(whole.length // run.extent, run.extent, outer or whole.row_dims, [run])
