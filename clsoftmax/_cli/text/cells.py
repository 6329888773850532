"""What a cell may hold: a number, something that stands for one, or text."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LONGEST_NUMBER = 4096  # Characters. No float64 has 1,400 digits.

SIGN = r"[-+\u2212]?"
NUMBER = rf"(?i:{SIGN}(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e{SIGN}\d+)?|inf|infinity|nan))"
GROUPED = rf"{SIGN}[1-9]\d{{0,2}}(?:(?:,\d\d)*(?:,\d{{3}})+(?:\.\d+)?|(?:\.\d{{3}})+,\d+)"
WITH_COMMAS = rf"(?:{SIGN}\d+,\d+(?:[eE]{SIGN}\d+)?|{GROUPED})"  # One number, or several.
WITH_SPACES = rf"{SIGN}[1-9]\d{{0,2}}(?:\s\d{{3}})+(?:[.,]\d+)?"

# A spreadsheet's #N/A, #DIV/0!, ######## and Err:502, in any language.
ERROR = (
    r"(?:#{3,}|#[^\s\da-z#,;][^\sa-z#,;]{0,30}(?:[!?]|/[^\W\da-z]\b)|[^\W\d]{3,9} ?:5\d\d"
    r"|#(?:N[A-Z]|YOK|BRAK|HIÁNYZIK|NEDOSTUPNÝ|NENÍ_K_DISPOZICI|GETTING_DATA)\b)"
)
_MISSING = r"(?i)\s*(?:(?:[-?.\u2013\u2014]|<?n/?a>?|null|none)\s*)?"
# Also $5, (2.5), 1 234,5, 1/2, 3 kg and 1.5±0.2, but no date, time, version or file's name.
_DIGITS = r"\d+(?:[,'_\s\udca0]\d+|\.\d{3}(?!\d))*(?:[./]\d*)?(?:[eEdD][-+\u2212]?\d+)?"
_NUMERIC = (
    rf"\W*(?:{_DIGITS}(?:(?<=\d) ?[a-zA-Z]{{1,3}})?\W*|\d+\.\d+[^.\d].*|(?i:inf|infinity|nan)\W*)"
    rf"|\s*(?:{SIGN}[\u221e\xbc-\xbe]|{ERROR})\s*"
)

is_number = re.compile(rf"\s*{NUMBER}\s*").fullmatch
is_numeric = re.compile(_NUMERIC).fullmatch  # It was meant as a number, if it is not one.
is_missing = re.compile(_MISSING).fullmatch

# `float` lacks the typographic minus, and would read 1_0 as 10. Joined files keep their marks.
SPELLINGS = {"\u2212": "-", "\uff0e": ".", "_": "?", "\ufeff": " ", "'": " "}


@dataclass
class BadCell(Exception):
    index: int
    cause: str


def is_text(cell: str) -> bool:
    return not (is_numeric(cell) or is_missing(cell))


def numbers_of(block: str, separator: str | None) -> NDArray[np.float64]:
    """Reads cells that are in their plain spelling."""
    cells = block.split(separator)
    if max(map(len, cells), default=0) <= LONGEST_NUMBER:
        with suppress(ValueError):
            numbers = np.fromiter(map(float, cells), np.float64, len(cells))
            infinite = np.isinf(numbers).sum()
            if not infinite or infinite == block.lower().count("inf"):
                return numbers
    raise next(BadCell(i, cause) for i, cell in enumerate(cells) if (cause := _fault_of(cell)))


def _fault_of(cell: str) -> str | None:
    if len(cell) > LONGEST_NUMBER:
        return f"is longer than the {LONGEST_NUMBER:,} characters that a number may have"
    if cell.strip() in ("...", "\u2026"):
        return "stands for numbers that were left out in printing; save the array with numpy.save"
    try:
        too_large = math.isinf(float(cell)) and "inf" not in cell.lower()
    except ValueError:
        if re.search(r"\d[,.\s\udca0]\d", cell) and is_numeric(cell) and cell[-1].isdigit():
            return "has a thousands separator, or a decimal mark that the others do not"
        return "is not a number" if cell.strip() else "is an empty cell"
    return "is too large for float64" if too_large else None
