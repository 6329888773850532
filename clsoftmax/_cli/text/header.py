"""What makes a line a title, or the columns' names."""

import re
from itertools import islice, takewhile

from .cells import NUMBER, WITH_COMMAS, WITH_SPACES, is_number, is_numeric, is_text, respelled
from .keys import MANY_ROWS, is_a_key
from .rows import Row, lines_of, reader, width_of

_LONGEST_NUMBER = rf"(?:{WITH_SPACES}|{WITH_COMMAS}|{NUMBER})(?![\d.])"


def is_a_title(line: str) -> bool:
    """It may hold whole numbers among more words, as in `Results for 2024`."""
    words = re.findall(r"""[^\s,;"'\[\]()]+""", line[:10_000])
    numbers = [word for word in words if is_number(word)]
    if not words or is_numeric(words[0]) or (numbers and "[" in line):
        return False
    return all(map(str.isdecimal, numbers)) and len(words) > 2 * len(numbers)


def header_among(above: list[Row], rows: list[Row], delimiter: str, by_rows: bool) -> list[Row]:
    """A title is a line of words too, so the delimiter or the rows must show that it is none."""
    words = [row for row in above[::-1] if not _is_prose(row, rows[0])]
    if delimiter != " " and (cut := [row for row in words if width_of(row.cells) > 1]):
        width = width_of(cut[0].cells)
        return sorted(takewhile(lambda r: width_of(r.cells) == width and not r.has_a_number(), cut))
    if not words or words[0] != above[-1]:
        return []
    names, widths = width_of(above[-1].cells), {width_of(row.cells) for row in rows}
    if widths == {names} or (names > 1 and names in widths):
        return above[-1:]
    # Rows that are wider than their header are refused, if something may have made them so.
    has_separators = all(len(re.findall(_LONGEST_NUMBER, row.text)) == names for row in rows)
    has_row_numbers = widths == {names + 1} and not any("." in row.cells[0] for row in rows)
    is_a_grid = by_rows or "." in rows[0].text
    return above[-1:] if has_separators or (has_row_numbers and is_a_grid) else []


def _is_prose(row: Row, first: Row) -> bool:
    """As are `Scores:`, `Results for 2024`, and `Scores, by class` above commas without spaces."""
    if width_of(row.cells) == width_of(first.cells) > 1 and not row.has_a_number():
        return False
    is_uncut = row.has_a_number() or width_of(row.cells) == 1
    has_a_year = is_uncut and re.search(r"\s\d+(?!\S)", row.text) and is_a_title(row.text)
    has_a_clause = ", " in row.text and ", " not in first.text
    return bool(has_a_year or has_a_clause or re.search(r"^sep=|:\s*$", row.text))


def commented_header(source: str, first: Row, delimiter: str) -> Row | None:
    """`numpy.savetxt` writes one."""
    line = ["", *islice(lines_of(source), first.line - 1)][-1].rstrip("\n")
    row = Row(first.line - 1, line, next(reader([line.lstrip("# ")], delimiter), []))
    fits = line.startswith("#") and len(row.cells) == len(first.cells) and not row.has_a_number()
    return row if fits else None


def is_from_pandas(rows: list[Row], header: list[Row]) -> bool:
    return _has_a_corner(rows, header) and _counts_from(0, rows[0].cells)


def may_be_names(rows: list[Row], delimiter: str, header: list[Row]) -> bool:
    """Whether the first row may, since classes, years and positions are named by whole numbers."""
    if _has_a_corner(rows, header):
        return True
    if header and len(names := [*filter(None, header[-1].cells)]) == len({*names}):
        return False  # Names that repeat are those of groups, and the columns' own come next.
    first, below = rows[0].cells, rows[1:]
    numbers = [cell.strip() for cell in first if is_number(cell)]
    if not (below and numbers and all(map(str.isdecimal, numbers))):
        return False
    if is_text(first[0]) and (is_a_key(first[0]) or is_number(below[0].cells[0])):
        return True
    if len(numbers) == 1:
        return first == ["0"] and len(below) > 1 and all("." in row.text for row in below)
    fractions = sum(bool(re.search(r"\d\.\d|;.*\d,\d", row.text)) for row in below) > len(below) / 3
    if _counts_from(0, first):
        return delimiter != " " or fractions or len(first) == len(below[0].cells) - 1
    counts = delimiter != " " and _counts_from(float(numbers[0]), first)
    return fractions and (counts or (len(below) >= MANY_ROWS and len({*numbers}) > 1))


def _has_a_corner(rows: list[Row], header: list[Row]) -> bool:
    """pandas leaves the cell above its row numbers empty. Under a name, a value is missing."""
    if header and header[-1].cells[0]:
        return False
    return len(rows) > 1 and rows[0].cells[0] in ("", "Unnamed: 0") and rows[1].cells[0] != ""


def _counts_from(origin: float, cells: list[str]) -> bool:
    numbers = [float(respelled(cell, {}).strip()) for cell in cells if is_number(cell)]
    return numbers == [origin + step for step in range(len(numbers) or 1)]
