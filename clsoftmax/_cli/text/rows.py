"""Cuts text into rows of cells with `csv`, at the delimiter that fits its first rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from ..progress import Progress
from .cells import is_number, is_numeric, may_hold_a_number
from .refusal import Refusal

_BLOCK = 2**18  # Characters.
MOST_ROWS = 200  # So many show a table's form.
_FEWEST_ROWS = 4  # So many do, if they fill a block.

# The true delimiter is still in such a cell.
_BADLY_CUT = re.compile(r"[-+.,\de]*\d[,;](?!\d)|\d+ *; *-?\d+$")


class Row(NamedTuple):
    line: int  # Where it ends.
    text: str
    cells: list[str]

    def has_a_number(self) -> bool:
        return any(map(is_numeric, self.cells))

    def refusal(self, cause: str) -> Refusal:
        return Refusal(self.line, self.text, cause)


def width_of(cells: list[str]) -> int:
    """Empty cells at the end do not count."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1].strip()), 0)


def below(text: str, lines: int) -> str:
    """Empties so many lines at its start."""
    return "\n" * lines + "".join(text.split("\n", lines)[lines:]) if lines else text


def blocks_of(text: str, gap: str, progress: Progress | None) -> Iterator[tuple[int, str]]:
    """Each with its start. It ends in a match of `gap`, or with the text."""
    start = 0
    while start < len(text):
        if progress:
            progress.show("reading", start / len(text))
        found = re.compile(gap).search(text, start + _BLOCK)
        yield start, text[start : (end := found.end() if found else len(text))]
        start = end


def lines_of(text: str, progress: Progress | None = None) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(block) for _, block in blocks_of(text, "\n", progress))


def reader(lines: Iterable[str], delimiter: str, longest: int = 2**31 - 1, **dialect: Any) -> Any:
    """A space stands for any run of spaces and tabs."""
    csv.field_size_limit(longest)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter == " ", **dialect)


def first_line(text: str) -> Row:
    """It is not cut into cells."""
    return next(Row(n, line, []) for n, line in enumerate(lines_of(text), 1) if line.strip())


def first_rows(text: str, delimiter: str) -> list[Row]:
    """Empty ones are left out, and those that can hold no number do not count."""
    rows, count, length, cutter = list[Row](), 0, 0, reader(lines_of(text), delimiter)
    for cells in cutter:
        if re.search(r"[^\s,;]", line := delimiter.join(cells)):
            rows.append(Row(cutter.line_num, line, cells))
        if may_hold_a_number(line):
            count, length = count + 1, length + len(line)
        if count >= (MOST_ROWS if length < _BLOCK else _FEWEST_ROWS):
            break
    return rows


def delimiter_and_first_rows(text: str) -> tuple[str, list[Row]]:
    """Of two that fit alike, the one that is rarer within cells wins."""
    tried = ((each, first_rows(text, each)) for each in "\t;, " if each in text or each == " ")
    return max(tried, key=lambda pair: _fit(*pair))


def _fit(delimiter: str, rows: list[Row]) -> tuple[int, int]:
    """How many rows are as wide as the last one with digits, and how many numbers that has."""
    last = next((row for row in rows[::-1] if may_hold_a_number(row.text)), Row(0, "", []))
    is_cut = width_of(last.cells) > 1 and not any(map(_BADLY_CUT.match, last.cells[:2]))
    if not (is_cut and last.has_a_number()):
        return 0, 0
    numbers = [cell for cell in last.cells[:100] if is_number(cell.replace(",", "."))]
    return sum(len(row.cells) == len(last.cells) for row in rows), len(numbers) * (delimiter != " ")
