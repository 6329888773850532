"""How many values one access can move, given where the arrays and their rows start."""

from math import gcd
from typing import NamedTuple

from ...._operands import Holds
from .. import thresholds
from ..model import Problem


class Packing(NamedTuple):
    width: int
    ragged: bool = False  # Rows have ends that no pack covers.
    skewed: bool = False  # The inputs' packs start at other columns than the output's.


def packing_along(problem: Problem, may_skew: bool = True) -> Packing:
    length, widest = problem.layout.length, widest_pack(problem)
    width, aligned = shared_width(problem), aligned_width(problem)
    itemsizes = {problem.dtypes[i].itemsize for i in problem.element_operands}
    long_enough = length >= thresholds.MIN_SKEWED_PACKS * widest
    if may_skew and width < widest and len(itemsizes) == 1 and long_enough:
        return Packing(widest, ragged=True, skewed=True)
    if problem.operation.shortens_rows and width > 1:  # A row may end anywhere.
        aligned = 1
    while width > aligned or length % width:
        if length >= thresholds.MIN_RAGGED_PACKS * width:
            return Packing(width, ragged=True)
        width //= 2
    return Packing(width)


def shared_width(problem: Problem) -> int:
    """The widest pack whose boundaries fall at the same columns in every array."""
    differences = [shift - entry[0] for entry in _row_shifts(problem) for shift in entry]
    return gcd(widest_pack(problem), *differences)


def aligned_width(problem: Problem) -> int:
    """The widest pack at whose boundary every row starts."""
    return gcd(widest_pack(problem), *(shift for entry in _row_shifts(problem) for shift in entry))


def widest_pack(problem: Problem) -> int:
    return 1 if problem.across else _adjacent_values(problem)


def width_across(problem: Problem) -> int:
    """The most neighbouring rows that make an aligned pack at every column."""
    *outer, inner = problem.layout.row_dims
    dims = *outer, *problem.layout.column_dims
    strides = [dim.strides[i] for dim in dims for i in problem.running_operands]
    return gcd(_adjacent_values(problem), inner.extent, *_starts(problem), *strides)


def _adjacent_values(problem: Problem) -> int:
    numbers = [
        problem.dtypes[i]
        for i in problem.element_operands
        if problem.operation.operands[i].holds is not Holds.FLAGS
    ]
    if not problem.contiguous or not all(dtype.is_float for dtype in numbers):
        return 1
    return thresholds.PACK_BYTES // max(dtype.itemsize for dtype in numbers)


def _starts(problem: Problem) -> list[int]:
    operands = problem.running_operands
    return [problem.misalignments[i] // problem.dtypes[i].itemsize for i in operands]


def _row_shifts(problem: Problem) -> list[list[int]]:
    """Each entry lists, for every array, something that moves the start of a row."""
    operands = problem.running_operands
    strides = [[dim.strides[i] for i in operands] for dim in problem.layout.row_dims]
    return [_starts(problem), *strides]
