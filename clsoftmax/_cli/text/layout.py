"""Finds a table's delimiter, titles and header in its first rows."""

import csv
import re
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from .cells import (
    LONGEST_CELL,
    NUMBER,
    WITH_COMMAS,
    WITH_SPACES,
    is_missing,
    is_number,
    is_numeric,
    is_text,
)
from .lists import opens_a_list
from .refusal import Refusal, refusal_at

_MOST_ROWS, _FEWEST_ROWS, _ENOUGH_CELLS = 200, 8, 2**16  # How much of a table is looked at.
_ONE_NUMBER = rf"\s*(?:{NUMBER}|{WITH_COMMAS}|{WITH_SPACES})[\s,;]*"


class Row(NamedTuple):
    line: int  # Where it ends.
    text: str
    cells: list[str]


class Layout(NamedTuple):
    titles: list[Row]
    header: list[Row]  # Units, or the names of groups, make it more than one row.
    rows: list[Row]  # Only the first of them, and none if the text is no table.
    delimiter: str = " "
    padded: bool = True  # Spaces follow the delimiter.

    @property
    def lines_above(self) -> int:
        return max((row.line for row in self.titles + self.header), default=0)

    def reader(self, lines: Iterable[str], longest_cell: int, strict: bool) -> Any:
        csv.field_size_limit(longest_cell)
        lines = (line.replace("\t", " ") for line in lines) if self.delimiter == " " else lines
        dialect: dict[str, Any] = {"delimiter": self.delimiter, "skipinitialspace": self.padded}
        return csv.reader(lines, strict=strict, **dialect)


def width_of(cells: list[str]) -> int:
    """Empty cells at the end do not count."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1].strip()), 0)


def layout_of(text: str, options: Namespace) -> Layout:
    for start in range(0, len(text), LONGEST_CELL // 8):  # A few probes find an endless word.
        if re.compile(rf"[^\s,;]{{{LONGEST_CELL + 1}}}").match(text, start):
            raise refusal_at(text, start, f"has over {LONGEST_CELL:,} characters")
    titles: list[Row] = []
    for number, line in enumerate(map(str.strip, _lines(text)), 1):
        if opens_a_list(line):
            return Layout(titles, [], [])
        if line and not _is_title(line):
            break
        titles += [Row(number, line, [])] * bool(line)
    if text.find("\n", 0, -1) < 0 and not options.columns:  # One line has no header.
        return Layout([], [], [])

    delimiters = [each for each in "\t;," if each in text] or [","]
    head = max((_head(text, delimiter) for delimiter in [*delimiters, " "]), key=_agreement)
    if not _typical_cells(head):
        return Layout([], [], [])
    top, start = _header_span(head, _start_of_data(head), options.header)
    return head._replace(
        titles=head.rows[:top], header=head.rows[top:start], rows=head.rows[start:]
    )


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n?", text))


def _is_title(line: str) -> bool:
    """It may hold whole numbers among more words, as in `Results for 2024`."""
    words = re.findall(r"""[^\s,;"'\[\]()]+""", line[:10_000])
    numbers = [word for word in words if is_number(word)]
    if not words or is_numeric(words[0]) or (numbers and "[" in line):
        return False
    return all(map(str.isdecimal, numbers)) and len(words) > 2 * len(numbers)


def _head(text: str, delimiter: str) -> Layout:
    """The first rows that are not empty, as this delimiter cuts them."""
    head = Layout([], [], [], delimiter, delimiter == " " or f'{delimiter} "' in text[:10_000])
    reader, count = head.reader(_lines(text), 2**31 - 1, strict=False), 0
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


def _start_of_data(head: Layout) -> int:
    """Above it is a row of words, and above that no row that looks like a typical one."""
    textual = [*map(is_text, _typical_cells(head))]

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
        undelimited = head.delimiter == " " or len(textual) == 1
        return undelimited and not textual[0] and _is_title(row.text)

    start = next(index for index, row in enumerate(head.rows) if is_data(row))
    while start and not is_words(head.rows[start - 1]):
        start -= 1
    if head.delimiter == " " or len(textual) == 1:
        return start
    full = (
        end for end in range(start, 0, -1) if width_of(head.rows[end - 1].cells) == len(textual)
    )
    return next(full, start)  # What follows a whole header is no title, but a row cut short.


def _header_span(head: Layout, start: int, has_header: bool | None) -> tuple[int, int]:
    """Where the header starts and ends among the rows. The rows before it are titles."""
    above, rows = head.rows[:start], head.rows[start:]
    count = _header_rows(above, rows, head.delimiter) if above else 0
    if has_header is False:  # A line that is as wide as the rows is then one of them.
        start -= bool(count) and width_of(above[-1].cells) == width_of(rows[0].cells) > 1
        return start, start
    if not count and _is_from_pandas(rows):
        return start, start + 1
    if not count and _may_be_names(rows, head.delimiter):
        if has_header:
            return start, start + 1
        cause = "may be a row or the columns' names; pass --header or --no-header"
        raise Refusal(rows[0].line, rows[0].text, cause)
    if has_header and not count:
        start, count = max(start, 1), 1
    return start - count, start


def _header_rows(above: list[Row], rows: list[Row], delimiter: str) -> int:
    """How many of the lines above the data name its columns."""
    last, widths = above[-1], {width_of(row.cells) for row in rows}
    names, words = width_of(last.cells), last.cells if delimiter == " " else last.text.split()
    if names > 1 and delimiter != " ":
        forms = [(width_of(row.cells), ", " in row.text) for row in above[::-1]]
        return len([*takewhile(lambda form: form == forms[0], forms)])
    # A title is a line of words too, so only the rows can show that these are names.
    if re.search(r"^sep=|:\s*$", last.text) or (
        any(map(is_number, words)) and _is_title(last.text)
    ):
        return 0
    if widths == {names + 1} and not any(re.search(r"\d[.,]\d", row.cells[0]) for row in rows):
        return 1  # Each row may start with its number.
    if names == 1:
        return all(re.fullmatch(_ONE_NUMBER, row.text) for row in rows)
    has_groups = (re.search(rf"(?<!\S){WITH_SPACES}(?!\S)", row.text) for row in rows)
    return names in widths or any(has_groups)


def _is_from_pandas(rows: list[Row]) -> bool:
    """Its default names count from 0, to the right of a corner above the row numbers."""
    names = [
        float(cell.replace("\u2212", "-").strip()) for cell in rows[0].cells if is_number(cell)
    ]
    return _has_a_corner(rows) and names == [*range(len(names) or 1)]


def _has_a_corner(rows: list[Row]) -> bool:
    return len(rows) > 1 and rows[0].cells[0] in ("", "Unnamed: 0") and rows[1].cells[0] != ""


def _may_be_names(rows: list[Row], delimiter: str) -> bool:
    """Whether the first row counts the columns or years, or has whole numbers after a corner."""
    first = [cell.strip() for cell in rows[0].cells if is_numeric(cell)]
    if len(rows) < 2 or not first or not all(map(str.isdecimal, first)):
        return False
    if _has_a_corner(rows):
        return True
    origin, delimited = int(first[0][:9]), delimiter != " "
    if first != [*map(str, range(origin, origin + len(first)))]:
        return False
    fractions = all(re.search(r"\d[.,]\d", " ".join(row.cells)) for row in rows[1:])
    if len(first) == 1:
        return rows[0].text == "0" and fractions and len(rows) > 2
    if origin == 1 or 1900 < origin < 2100:
        return delimited and fractions
    return origin == 0 and (delimited or fractions)
