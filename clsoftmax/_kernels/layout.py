"""Sees arrays of any rank and strides as rows and columns, in as few dimensions as possible."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple


class Dimension(NamedTuple):
    extent: int
    strides: tuple[int, ...]  # In elements, one for each operand and then each ramp.


class Layout(NamedTuple):
    """The dimensions that number the rows, and those within a row. Both end with the fastest."""

    row_dims: tuple[Dimension, ...]
    column_dims: tuple[Dimension, ...]

    @property
    def rows(self) -> int:
        return prod(dim.extent for dim in self.row_dims)

    @property
    def length(self) -> int:
        return prod(dim.extent for dim in self.column_dims)

    @property
    def sizes(self) -> tuple[int, ...]:
        """Every number that a kernel needs, in the order of `size_names`."""
        dims = self.row_dims + self.column_dims
        return (self.rows, self.length, *(n for dim in dims for n in (dim.extent, *dim.strides)))


def size_names(strided: Sequence[str], row_rank: int, column_rank: int) -> list[str]:
    """`strided` names the operands and the ramps."""
    names = ["rows", "length"]
    for kind, rank in ("row", row_rank), ("column", column_rank):
        for dim in range(rank):
            names.append(f"{kind}_extent{dim}")
            names.extend(f"{name}_{kind}_stride{dim}" for name in strided)
    return names


def lay_out(
    shape: tuple[int, ...], axes: tuple[int, ...], strides: Sequence[tuple[int, ...]], lead: int
) -> Layout:
    """`strides` has each operand's strides. A per-row operand may lack `axes`."""
    full = [_with_axes(own, axes, len(shape)) for own in strides]
    dims = [Dimension(extent, tuple(own[i] for own in full)) for i, extent in enumerate(shape)]
    in_memory_order = sorted(enumerate(dims), key=lambda entry: -abs(entry[1].strides[lead]))
    return Layout(
        _collapse([dim for i, dim in in_memory_order if i not in axes], len(strides)),
        _collapse([dim for i, dim in in_memory_order if i in axes], len(strides)),
    )


def lay_out_elements(shape: tuple[int, ...], strides: Sequence[tuple[int, ...]]) -> Layout:
    """Where elements stand alone, a row is the longest even run of the last operand's."""
    no_rows, dims = lay_out(shape, tuple(range(len(shape))), strides, lead=-1)
    return Layout(dims[:-1] or no_rows, dims[-1:])


def _with_axes(strides: tuple[int, ...], axes: tuple[int, ...], rank: int) -> list[int]:
    kept = iter(strides)
    return [0 if i in axes and len(strides) < rank else next(kept) for i in range(rank)]


def _collapse(dims: list[Dimension], operands: int) -> tuple[Dimension, ...]:
    """Joins the dimensions that run on evenly in every operand."""
    joined: list[Dimension] = []
    for dim in dims:
        if dim.extent == 1:
            continue
        if joined and joined[-1].strides == tuple(dim.extent * step for step in dim.strides):
            dim = Dimension(joined.pop().extent * dim.extent, dim.strides)
        joined.append(dim)
    return tuple(joined) or (Dimension(1, (0,) * operands),)
