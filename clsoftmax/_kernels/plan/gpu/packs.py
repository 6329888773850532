"""How many values one access can move, given where the arrays and their rows start."""

from math import gcd
from typing import NamedTuple

from .. import thresholds
from ..model import Problem


class Packing(NamedTuple):
    width: int
    ragged: bool = False  # Rows have ends that no pack covers.
    skewed: bool = False  # The inputs' packs start at other columns than the output's.


def packing_along(problem: Problem, may_skew: bool = True) -> Packing:
    length, (widest, width, aligned) = problem.layout.length, widths_along(problem)
    long_enough = length >= thresholds.MIN_SKEWED_PACKS * widest
    if may_skew and width < widest and problem.work.one_itemsize and long_enough:
        return Packing(widest, ragged=True, skewed=True)
    if problem.work.operation.shortens_rows and width > 1:  # A row may end anywhere.
        aligned = 1
    while width > aligned or length % width:
        if length >= thresholds.MIN_RAGGED_PACKS * width:
            return Packing(width, ragged=True)
        width //= 2
    return Packing(width)


def widths_along(problem: Problem) -> tuple[int, int, int]:
    """The widest pack of all; the widest whose boundaries fall at the same columns in every array;
    and the widest at whose boundary every row starts.
    """
    widest = shared = aligned = _adjacent_values(problem) if not problem.across else 1
    running, shifts = problem.running_operands, problem.work.starts
    for i in running:
        shared, aligned = gcd(shared, shifts[i] - shifts[running[0]]), gcd(aligned, shifts[i])
        for dim in problem.layout.row_dims:
            steps = dim.strides
            shared, aligned = gcd(shared, steps[i] - steps[running[0]]), gcd(aligned, steps[i])
    return widest, shared, aligned


def width_across(problem: Problem) -> int:
    """The most neighbouring rows that make an aligned pack at every column."""
    *outer, inner = problem.layout.row_dims
    moves = problem.work.starts, *(dim.strides for dim in (*outer, *problem.layout.column_dims))
    shifts = [each[i] for each in moves for i in problem.running_operands]
    return gcd(_adjacent_values(problem), inner.extent, *shifts)


def _adjacent_values(problem: Problem) -> int:
    return problem.work.pack_width if problem.contiguous else 1
