"""Turns the text into numbers, a block at a time, and finds where its rows end."""

import math
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ..progress import Progress
from ..table import Table
from .commas import has_decimal_commas
from .punctuation import check_cells, check_list, check_quotes
from .refusal import Refusal
from .surroundings import is_list, without_comments, without_headers, without_trimmings

_BLOCK = 2**18  # Characters.

# `float` lacks the typographic minus, and would read 1_0 as 10. Joined files keep their marks.
_SPELLINGS = {"\u2212": "-", "_": "?", "\ufeff": " ", '"': " ", "'": " ", ",": " ", ";": " "}
_IN_LISTS = {"\n": " ", "[": "\n", "]": "\n", "(": "\n", ")": "\n", ";": "\n"}  # They part rows.


def numbers_in(text: str, by_rows: bool, progress: Progress, *, headers: bool) -> Table:
    text = without_comments(text)
    if headers:
        text = without_headers(text)
    as_list = is_list(text)
    if as_list:
        text = without_trimmings(text)
    decimal_commas = has_decimal_commas(text, as_list, by_rows)
    separators = ";" if decimal_commas else ",;"
    check_quotes(text, decimal_commas)
    if as_list:
        check_list(text)
    else:
        check_cells(text, separators)
    spellings = _SPELLINGS | (_IN_LISTS if as_list else {",": "."} if decimal_commas else {})
    plain = str.maketrans(spellings)

    values, ends = array("d"), array("q")
    for start, end in _blocks(text, separators):
        block = text[start:end].translate(plain)
        if by_rows:
            counts = map(len, map(str.split, block.split("\n")[:-1]))
            ends.extend([*accumulate(counts, initial=len(values))][1:])
        values.frombytes(_numbers(text, start, block).tobytes())
        progress.show("reading", end / len(text))
    ends.append(len(values))
    lengths, numbers = np.diff(ends, prepend=0), np.asarray(values)
    return Table.of_rows(numbers, lengths[lengths > 0]) if by_rows else Table(numbers)


def _blocks(text: str, separators: str) -> Iterator[tuple[int, int]]:
    start, gap = 0, re.compile(rf"[\s{separators}]")
    while start < len(text):
        found = gap.search(text, start + _BLOCK)
        end = found.end() if found else len(text)
        yield start, end
        start = end


def _numbers(text: str, start: int, block: str) -> NDArray[np.float64]:
    """`block` is the plain form of the text from `start` on."""
    with suppress(ValueError):
        numbers = np.array(block.split(), np.float64)
        infinite = np.isinf(numbers).sum()
        if not infinite or infinite == block.lower().count("inf"):
            return numbers
    token, cause = next((t, c) for t in re.finditer(r"\S+", block) if (c := _fault_of(t[0])))
    if not start and token[0].isalpha() and not text[: token.start()].strip():
        cause += "; if it starts a title, put a # before it"
    raise Refusal(text, start + token.start(), start + token.end(), cause)


def _fault_of(token: str) -> str | None:
    if token in ("...", "\u2026"):
        return "stands for numbers that were left out in printing; save the array with numpy.save"
    try:
        too_large = math.isinf(float(token)) and "inf" not in token.lower()
    except ValueError:
        return "is not a number"
    return "is too large for float64" if too_large else None
