"""Finds a table's delimiter, titles and header in its first rows."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

from .cells import NUMBER, WITH_COMMAS, WITH_SPACES, is_missing, is_number, is_numeric, is_text
from .refusal import Refusal

_MOST_ROWS, _FEWEST_ROWS, _ENOUGH_CELLS = 200, 8, 2**16  # How much of a table is looked at.
_LONGEST_CELL = 2**24
_CORNERS = "", "Unnamed: 0"  # What pandas writes above its row numbers.
_ONE_NUMBER = rf"\s*(?:{NUMBER}|{WITH_COMMAS}|{WITH_SPACES})[\s,;]*"


class Row(NamedTuple):
    line: int  # Where it ends.
    text: str
    cells: list[str]


class Layout(NamedTuple):
    delimiter: str
    padded: bool  # Spaces follow the delimiter.
    titles: list[Row]
    header: list[Row]  # Units, or the names of groups, make it more than one row.
    rows: list[Row]  # Only the first of them.

    def reader(self, lines: Iterable[str], strict: bool) -> Any:
        csv.field_size_limit(_LONGEST_CELL)
        if self.delimiter == " ":
            lines = (line.replace("\t", " ") for line in lines)
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.padded, strict=strict
        )


def width_of(cells: list[str]) -> int:
    """Empty cells at the end do not count."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1].strip()), 0)


def is_title(line: str) -> bool:
    """It may hold whole numbers among more words, as in `Results for 2024`."""
    words = re.findall(r"""[^\s,;"'\[\]()]+""", line[:10_000])
    numbers = [word for word in words if is_number(word)]
    if not words or is_numeric(words[0]) or (numbers and "[" in line):
        return False
    return all(map(str.isdecimal, numbers)) and len(words) > 2 * len(numbers)


def layout_of(text: str, has_header: bool | None) -> Layout | None:
    """None, if its first rows hold no number."""
    delimiters = [each for each in "\t;," if each in text] or [","]
    head = max((_head(text, delimiter) for delimiter in [*delimiters, " "]), key=_agreement)
    if (start := _start_of_data(head)) is None:
        return None
    above, rows = head.rows[:start], head.rows[start:]
    count = _header_rows(above, rows, head.delimiter) if above else 0
    if has_header is False:
        start -= bool(count) and width_of(above[-1].cells) == width_of(rows[0].cells) > 1
        count = 0
    elif not count and _may_be_names(rows, head.delimiter):
        corner, *names = map(str.strip, rows[0].cells[: width_of(rows[0].cells)])
        from_pandas = corner in _CORNERS and names == [*map(str, range(len(names)))]
        if not (has_header or from_pandas):
            cause = "may be a row or the columns' names; pass --header or --no-header"
            raise Refusal(rows[0].line, rows[0].text, cause)
        start, count = start + 1, 1
    elif has_header and not count:
        start, count = max(start, 1), 1
    titles, header = head.rows[: start - count], head.rows[start - count : start]
    return head._replace(titles=titles, header=header, rows=head.rows[start:])


def _head(text: str, delimiter: str) -> Layout:
    """The first rows that are not empty, as this delimiter cuts them."""
    head = Layout(delimiter, delimiter == " " or f'{delimiter} "' in text[:10_000], [], [], [])
    reader, count = head.reader((line[0] for line in re.finditer(r".*\n?", text)), strict=False), 0
    with suppress(csv.Error):  # With the wrong delimiter, a long line is too long a cell.
        for cells in reader:
            if re.search(r"[^\s,;]", line := delimiter.join(cells)):
                head.rows.append(Row(reader.line_num, line, cells))
                count += len(cells)
            if len(head.rows) >= (_FEWEST_ROWS if count > _ENOUGH_CELLS else _MOST_ROWS):
                break
    return head


def _typical_cells(head: Layout) -> list[str]:
    """The last row with a number is the least likely to be a title or a header."""
    return next((row.cells for row in head.rows[::-1] if any(map(is_numeric, row.cells))), [])


def _agreement(head: Layout) -> int:
    """How many rows the delimiter cuts into as many cells as a typical one."""
    cells, spaced = _typical_cells(head), head.delimiter == " "
    if width_of(cells) < 2 or (spaced and cells[0].endswith((",", ";"))):
        return 0
    if head.delimiter == "," and re.fullmatch(r"[-+\deE, ]*;[-+\deE,; ]*", ",".join(cells)):
        return 0  # Those commas are decimal.
    width = width_of if spaced else len
    return [width(row.cells) for row in head.rows].count(width(cells))


def _start_of_data(head: Layout) -> int | None:
    """Above it is a row of words, and above that no row that looks like a typical one."""
    if not (textual := [*map(is_text, _typical_cells(head))]):
        return None

    def is_data(row: Row) -> bool:
        if is_number(row.cells[0]) or not any(map(is_text, re.split(r"[\s,;]+", row.text))):
            return True
        return [*map(is_text, row.cells)] == textual and any(map(is_numeric, row.cells))

    def is_words(row: Row) -> bool:
        pairs = zip(textual, row.cells, strict=True)
        if len(row.cells) == len(textual) and all(text or is_missing(cell) for text, cell in pairs):
            return False  # It is a label, whose numbers are all missing.
        if len(textual) > 1 and not any(map(is_numeric, row.cells)):
            return width_of(row.cells) > 1 or not is_number(row.text.split()[0])
        return (
            (head.delimiter == " " or len(textual) == 1) and not textual[0] and is_title(row.text)
        )

    start = next(index for index, row in enumerate(head.rows) if is_data(row))
    while start and not is_words(head.rows[start - 1]):
        start -= 1
    return start


def _header_rows(above: list[Row], rows: list[Row], delimiter: str) -> int:
    """How many of the lines above the data name its columns. The others are titles."""
    names, widths = width_of(above[-1].cells), {width_of(row.cells) for row in rows}
    if names > 1 and delimiter != " ":
        return len([*takewhile(lambda row: width_of(row.cells) == names, above[::-1])])
    # A title is a line of words too, so only the rows can show that these are names.
    if re.search(r"^sep=|:\s*$|(?<!\S)[\d.]+(?![^\s,;])", above[-1].text):
        return 0
    if widths == {names + 1} and not any(re.search(r"\d[.,]\d", row.cells[0]) for row in rows):
        return 1  # Each row may start with its number.
    if names == 1:
        return all(re.fullmatch(_ONE_NUMBER, row.text) for row in rows)
    return names in widths or any(
        re.search(rf"(?<!\S){WITH_SPACES}(?!\S)", row.text) for row in rows
    )


def _may_be_names(rows: list[Row], delimiter: str) -> bool:
    """Whether the first row counts the columns, as pandas' 0, 1, 2 does, or has a free corner."""
    first = [cell.strip() for cell in rows[0].cells if is_numeric(cell)]
    if len(rows) < 2 or not first or not all(map(str.isdecimal, first)):
        return False
    if rows[0].cells[0] in _CORNERS and rows[1].cells[0].strip():
        return True
    origin, delimited = int(first[0][:9]), delimiter != " "
    if len(first) < 2 or first != [*map(str, range(origin, origin + len(first)))]:
        return False
    fractions = all(re.search(r"\d[.,]\d", " ".join(row.cells)) for row in rows[1:])
    if origin == 1 or 1900 < origin < 2100:
        return delimited and fractions
    return origin == 0 and (delimited or fractions)
