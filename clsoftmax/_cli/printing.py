"""Results as text."""

from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .progress import Progress
from .table import Table

_BLOCK = 2**16  # Values.
_EXACT_DIGITS = 15  # Below 10^15, float64 holds each half.


def write_text(table: Table, decimals: int | None, file: IO[bytes], progress: Progress) -> None:
    """A line for each row along the last axis. None stands for the shortest exact text."""
    values = np.atleast_1d(table.values)
    ends = None if table.lengths is None else np.cumsum(table.lengths)
    for start in range(0, values.size, _BLOCK):
        progress.show("writing", start / values.size)
        block = values.flat[start : start + _BLOCK]
        if ends is None:
            last = np.arange(~start % values.shape[-1], len(block), values.shape[-1])
        else:
            last = ends[slice(*ends.searchsorted([start, start + len(block)], "right"))] - start - 1
        gaps = np.full(len(block), b" ")
        gaps[last] = b"\n"
        file.write(_shortest(block, gaps) if decimals is None else _fixed(block, decimals, gaps))


def _shortest(block: NDArray[Any], gaps: NDArray[np.bytes_]) -> bytes:
    if block.dtype.name == "bfloat16":
        return _formatted(b"%r", [*map(_fewest_digits, block)], gaps)
    if block.itemsize < 8:  # Python would print a float64's digits.
        return _formatted(b"%s", [str(number).encode() for number in block], gaps)
    return _formatted(b"%r", block.tolist(), gaps)


def _fewest_digits(number: Any) -> float:
    """bfloat16 prints six digits of its own accord, and needs four at most."""
    rounded = (float(f"{float(number):.{digits}g}") for digits in range(1, 5))
    return next((each for each in rounded if type(number)(each) == number), float(number))


def _fixed(block: NDArray[Any], decimals: int, gaps: NDArray[np.bytes_]) -> bytes:
    """The text of `%.3f` and its like, a column of digits at a time where that is exact."""
    block = block.astype(np.float64)
    if decimals < _EXACT_DIGITS and (np.abs(block) < 10.0 ** (_EXACT_DIGITS - decimals)).all():
        scaled = np.abs(block) * 10**decimals
        units = np.rint(scaled)
        if (np.abs(scaled - units) != 0.5).all():  # The product may have been rounded to a tie.
            return _digits(units.astype(np.int64), decimals, np.signbit(block), gaps)
    return _formatted(b"%%.%df" % decimals, block.tolist(), gaps)


def _digits(
    units: NDArray[np.int64], decimals: int, negative: NDArray[np.bool_], gaps: NDArray[np.bytes_]
) -> bytes:
    """Columns go from right to left. A null stands for no character."""
    columns = [gaps.view(np.uint8)]
    for place in range(max(len(str(units.max())), decimals + 1)):
        if place == decimals > 0:
            columns.append(np.full(len(units), ord("."), np.uint8))
        shown, higher = (units > 0) | (place <= decimals), units // 10
        columns.append((units - 10 * higher + ord("0")).astype(np.uint8) * shown)
        units = higher
    columns.append(negative * np.uint8(ord("-")))
    return np.stack(columns[::-1], axis=1).tobytes().replace(b"\0", b"")


def _formatted(field: bytes, numbers: list[Any], gaps: NDArray[np.bytes_]) -> bytes:
    return np.char.add(field, gaps).tobytes() % tuple(numbers)
