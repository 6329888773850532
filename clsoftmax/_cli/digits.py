"""A block of numbers as text. Each is followed by its gap: a delimiter or a line's end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_EXACT_DIGITS = 15  # Below 10^15, float64 holds each half.


def shortest(block: NDArray[Any], gaps: NDArray[np.bytes_]) -> bytes:
    """The fewest digits that read back exactly."""
    if block.dtype.name == "bfloat16":
        return _formatted(b"%r", [*map(_fewest_digits, block)], gaps)
    if block.itemsize < 8:  # Python would print a float64's digits.
        return _formatted(b"%s", [str(number).encode() for number in block], gaps)
    return _formatted(b"%r", block.tolist(), gaps)


def _fewest_digits(number: Any) -> float:
    """bfloat16 prints six digits of its own accord, and needs four at most."""
    rounded = (float(f"{float(number):.{digits}g}") for digits in range(1, 5))
    return next((each for each in rounded if type(number)(each) == number), float(number))


def fixed(block: NDArray[Any], decimals: NDArray[Any], gaps: NDArray[np.bytes_]) -> bytes:
    """The text of `%.3f` and its like, a column of digits at a time where that is exact."""
    block, most = block.astype(np.float64), int(decimals.max())
    if most < _EXACT_DIGITS and (np.abs(block) < 10.0 ** (_EXACT_DIGITS - most)).all():
        powers = 10 ** np.arange(most + 1, dtype=np.int64)
        scaled = np.abs(block) * powers[decimals]
        units = np.rint(scaled)
        if (np.abs(scaled - units) != 0.5).all():  # The product may have been rounded to a tie.
            aligned = units.astype(np.int64) * powers[most - decimals]
            return _digits(aligned, decimals, np.signbit(block), gaps)
    pairs = np.stack(np.broadcast_arrays(decimals, block), 1, dtype=object)
    return _formatted(b"%.*f", pairs.ravel().tolist(), gaps)


def _digits(
    units: NDArray[np.int64], decimals: NDArray[Any], negative: NDArray[Any], gaps: NDArray[Any]
) -> bytes:
    """Columns go from right to left, with the points in line. A null stands for no character."""
    columns, point = [gaps.view(np.uint8)], decimals.max()
    for place in range(max(len(str(units.max())), point + 1)):
        if place == point > 0:
            columns.append(np.full(len(units), ord("."), np.uint8))
        shown, higher = units > 0 if place > point else decimals >= point - place, units // 10
        columns.append((units - 10 * higher + ord("0")).astype(np.uint8) * shown)
        units = higher
    columns.append(negative * np.uint8(ord("-")))
    return np.stack(columns[::-1], axis=1).tobytes().replace(b"\0", b"")


def _formatted(field: bytes, numbers: list[Any], gaps: NDArray[np.bytes_]) -> bytes:
    return np.char.add(field, gaps).tobytes() % tuple(numbers)
