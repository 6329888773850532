"""What a cell may hold: a number, something that stands for one, or text."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .refusal import refusal_at

LONGEST_CELL = 2**20  # Characters.

SIGN = r"[-+\u2212]?"
NUMBER = rf"{SIGN}(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE]{SIGN}\d+)?|(?ai:inf|infinity|nan))"
GROUPED = rf"{SIGN}[1-9]\d{{0,2}}(?:(?:,\d\d)*(?:,\d{{3}})+(?:\.\d+)?|(?:\.\d{{3}})+,\d+)"
WITH_COMMAS = rf"(?:{GROUPED}|{SIGN}\d+,\d+(?:[eE]{SIGN}\d+)?)"  # One number, or several.
WITH_SPACES = rf"{SIGN}[1-9]\d{{0,2}}(?:[\s\udca0]\d{{3}})+(?:[.,]\d+)?"

# What a spreadsheet writes in place of a number, in any language.
ERROR = (
    r"(?:#{3,}|[^\W\d]{3,9} ?:5\d\d|#[^\s#,;]{1,30}[!?]|#[^\W\d]/[^\W\d]\b"  # Err:502, #NUM!, #N/A
    r"|#(?:N[A-Z]|YOK|BRAK|HIÁNYZIK|NEDOSTUPNÝ|NENÍ_K_DISPOZICI|PUUTTUU|GETTING_DATA|Error)\b)"
)
_DIGITS = r"\d+(?:[,'_\s\udca0]\d+|\.\d{3}(?!\d))*(?:[./]\d*)?(?:[eEdD][-+\u2212]?\d+)?"
_MEANT_AS_NUMBERS = [  # No date, time, version or file name is among them.
    rf"\W*{_DIGITS}(?:(?<=\d) ?[a-zA-Z]{{1,3}})?\W*",  # $5, (2.5), 1 234,5, 1/2, 3 kg
    r"\W*\d+\.\d+[^.\d].*|[\w.]+\(-?\d+\.[^.]*\)",  # 1.5±0.2, tensor(0.5)
    rf"\W*(?i:inf|infinity|nan)\W*|\s*(?:{SIGN}[\u221e\xbc-\xbe]|{ERROR})\s*",
    rf'[\s"]*{NUMBER}[\s,;"]+{NUMBER}(?:[\s,;"].*)?',  # 1 -2
]
_NUMERIC = re.compile("|".join(_MEANT_AS_NUMBERS))
_PLAINLY_GROUPED = r"[-+]?[1-9]\d{0,2}(?!,\d+$)([,\s\udca0])\d{3}(\1\d{3})*(\.\d+)?"  # Not 1,234.

_FAULTS = {
    "": "is an empty cell",
    NUMBER: "is too large for float64",
    r"\.\.\.|\u2026": "stands for numbers left out in printing; save the array with numpy.save",
    rf"{SIGN}\d+(?:[,.\s\udca0]+\d+)+": "has a thousands separator, or an ambiguous comma or point",
    r"(?s).*": "is not a number",
}

# Python lacks the typographic minus and the wide point. Joined files keep their byte-order marks.
_SPELLINGS = {"\u2212": "-", "\uff0e": ".", "\ufeff": " ", "'": " ", '"': " "}

is_number = re.compile(rf"\s*{NUMBER}\s*").fullmatch
may_hold_a_number = re.compile(r"(?i)\d|inf|nan").search
is_missing = re.compile(r"(?i)\s*(?:(?:[-?.\u2013\u2014]|<?n/?a>?|null|none)\s*)?").fullmatch


@dataclass
class BadCell(Exception):
    index: int
    cause: str


def is_numeric(cell: str) -> bool:
    """Whether it was meant as a number, though it may not be one. Its start is enough to tell."""
    return bool(_NUMERIC.fullmatch(cell, 0, 200))


def is_text(cell: str) -> bool:
    return not (is_numeric(cell) or is_missing(cell))


def refuse_an_endless_word(text: str) -> None:
    for start in range(0, len(text), LONGEST_CELL // 8):  # A few probes find it.
        if re.compile(rf"[^\s,;]{{{LONGEST_CELL + 1}}}").match(text, start):
            raise refusal_at(text, start, f"has over {LONGEST_CELL:,} characters")


def respelled(block: str, spellings: dict[str, str]) -> str:
    """Makes the replacements in order, which is several times as quick as `str.translate`."""
    for old, new in [*spellings.items(), *_SPELLINGS.items()]:
        block = block.replace(old, new)
    return block


def numbers_of(block: str, separator: str | None) -> NDArray[np.float64]:
    """Reads cells that have been respelled: all at once, unless one needs a closer look."""
    if block and not block.isspace():
        with suppress(ValueError):
            line = [block.replace("\n", " ")]
            numbers = np.loadtxt(line, comments=None, delimiter=separator, ndmin=1)
            infinite = np.isinf(numbers).sum()
            if not infinite or infinite == block.lower().count("inf"):
                return numbers
    return np.array([_number(i, cell.strip()) for i, cell in enumerate(block.split(separator))])


def _number(index: int, cell: str) -> float:
    if grouped := re.fullmatch(_PLAINLY_GROUPED, cell):
        cell = cell.replace(grouped[1], "")
    if is_number(cell) and (math.isfinite(number := float(cell)) or "n" in cell.lower()):
        return number
    raise BadCell(index, next(why for form, why in _FAULTS.items() if re.fullmatch(form, cell)))
