"""What a cell may hold: a number, something that stands for one, or text."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LONGEST_CELL = 2**20  # Characters.

SIGN = r"[-+\u2212]?"
NUMBER = rf"{SIGN}(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE]{SIGN}\d+)?|(?ai:inf|infinity|nan))"
GROUPED = rf"{SIGN}[1-9]\d{{0,2}}(?:(?:,\d\d)*(?:,\d{{3}})+(?:\.\d+)?|(?:\.\d{{3}})+,\d+)"
WITH_COMMAS = rf"(?:{SIGN}\d+,\d+(?:[eE]{SIGN}\d+)?|{GROUPED})"  # One number, or several.
WITH_SPACES = rf"{SIGN}[1-9]\d{{0,2}}(?:\s\d{{3}})+(?:[.,]\d+)?"

# A spreadsheet's #N/A, #DIV/0!, ######## and Err:502, in any language.
ERROR = (
    r"(?:#{3,}|#[^\s\da-z#,;][^\sa-z#,;]{0,30}(?:[!?]|/[^\W\da-z]\b)|[^\W\d]{3,9} ?:5\d\d"
    r"|#(?:N[A-Z]|YOK|BRAK|HIÁNYZIK|NEDOSTUPNÝ|NENÍ_K_DISPOZICI|GETTING_DATA)\b)"
)
_MISSING = r"(?i)\s*(?:(?:[-?.\u2013\u2014]|<?n/?a>?|null|none)\s*)?"
# Also $5, (2.5), 1 234,5, 1/2, 3 kg, 1.5±0.2 and `1 -2`, but no date, time, version or file.
_DIGITS = r"\d+(?:[,'_\s\udca0]\d+|\.\d{3}(?!\d))*(?:[./]\d*)?(?:[eEdD][-+\u2212]?\d+)?"
_NUMERIC = re.compile(
    rf"\W*(?:{_DIGITS}(?:(?<=\d) ?[a-zA-Z]{{1,3}})?\W*|\d+\.\d+[^.\d].*|(?i:inf|infinity|nan)\W*)"
    rf"|\s*(?:{SIGN}[\u221e\xbc-\xbe]|{ERROR})\s*"
    rf'|[\s"]*{NUMBER}[\s,;"]+{NUMBER}(?:[\s,;"].*)?'
)

_FAULTS = {
    "": "is an empty cell",
    NUMBER: "is too large for float64",
    r"\.\.\.|\u2026": "stands for numbers left out in printing; save the array with numpy.save",
    rf"{SIGN}\d+(?:[,.\s\udca0]+\d+)+": "has a thousands separator, or an ambiguous comma or point",
    r"(?s).*": "is not a number",
}

is_number = re.compile(rf"\s*{NUMBER}\s*").fullmatch
is_missing = re.compile(_MISSING).fullmatch

# Python lacks the typographic minus and the wide point. Joined files keep their byte-order marks.
_SPELLINGS = {"\u2212": "-", "\uff0e": ".", "\ufeff": " ", "'": " ", '"': " "}


@dataclass
class BadCell(Exception):
    index: int
    cause: str


def is_numeric(cell: str) -> bool:
    """Whether it was meant as a number, though it may not be one. Its start is enough to tell."""
    return bool(_NUMERIC.fullmatch(cell, 0, 200))


def is_text(cell: str) -> bool:
    return not (is_numeric(cell) or is_missing(cell))


def respelled(block: str, spellings: dict[str, str]) -> str:
    """Makes the replacements in order, which is several times as quick as `str.translate`."""
    for old, new in [*spellings.items(), *_SPELLINGS.items()]:
        block = block.replace(old, new)
    return block


def numbers_of(block: str, separator: str | None) -> NDArray[np.float64]:
    """Reads cells that are in their plain spelling: all at once, unless one needs a closer look."""
    if block and not block.isspace():
        with suppress(ValueError):
            line = [block.replace("\n", " ")]
            numbers = np.loadtxt(line, comments=None, delimiter=separator, ndmin=1)
            infinite = np.isinf(numbers).sum()
            if not infinite or infinite == block.lower().count("inf"):
                return numbers
    return np.array([_number(index, cell) for index, cell in enumerate(block.split(separator))])


def _number(index: int, cell: str) -> float:
    if is_number(cell) and (math.isfinite(number := float(cell.strip())) or "n" in cell.lower()):
        return number
    cause = next(cause for pattern, cause in _FAULTS.items() if re.fullmatch(pattern, cell.strip()))
    raise BadCell(index, cause)
