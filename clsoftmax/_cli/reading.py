"""Numbers from arguments or text. Whatever is not plainly a number is refused."""

import math
from collections.abc import Iterable

# `float` lacks the typographic minus, and would read 1_0 as 10.
_SPELLINGS = str.maketrans({"\N{MINUS SIGN}": "-", "_": "?"})


def numbers_in_arguments(arguments: list[str]) -> list[float]:
    return _numbers("argument", arguments)


def numbers_in_text(data: bytes) -> list[float]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"the input is not UTF-8 text (at byte {error.start})") from None
    return _numbers("line", text.splitlines())


def _numbers(unit: str, pieces: Iterable[str]) -> list[float]:
    numbers = []
    for position, piece in enumerate(pieces, start=1):
        try:
            numbers += [_number(token) for token in piece.split()]
        except ValueError as error:
            raise ValueError(f"{unit} {position}: {error}") from None
    if not numbers:
        raise ValueError("the input holds no numbers")
    return numbers


def _number(token: str) -> float:
    try:
        number = float(token.translate(_SPELLINGS))
    except ValueError:
        punctuated = "," in token or ";" in token
        hint = "; separate numbers with spaces, and write decimals with a point" * punctuated
        raise ValueError(f"{token[:40]!r} is not a number{hint}") from None
    if math.isinf(number) and "inf" not in token.lower():
        raise ValueError(f"{token[:40]!r} is too large for float64")
    return number
