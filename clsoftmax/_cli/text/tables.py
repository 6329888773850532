"""Reads a table that has a header or labels, in which each row is as wide as the first."""

import csv
import re
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..progress import Progress
from ..table import Labels, Table
from .cells import LONGEST_CELL, BadCell, is_numeric, is_text, numbers_of, respelled
from .columns import CHOOSE, listed_columns, numeric_columns
from .comments import without_comments, without_comments_among_labels
from .layout import Layout, width_of
from .numbers import body_lines, clean_numbers
from .refusal import Refusal

_BLOCK = 2**16  # Cells.


def table_in(source: str, layout: Layout, listing: str | None, progress: Progress) -> Table | None:
    """None, if it has only bare numbers."""
    header, width = _header_and_width(source, layout)
    names = [{row[column].strip() for row in header} for column in range(width)]
    if listing:
        computed, presumed = listed_columns(listing, names), list[int]()
    else:
        computed, presumed = numeric_columns(layout, names)
    if not (header or listing or (presumed and len(layout.rows) > 1)):
        return None
    if not computed:
        raise Refusal(layout.rows[0].line, layout.rows[0].text, f"has only labels; {CHOOSE}")
    if carried := sorted({*range(width)} - {*computed}):
        ends = computed[0] > 0 and not listing, computed[-1] == width - 1
        text = without_comments_among_labels(source, layout.delimiter, *ends)
        if (
            not header
            and layout.titles
            and "#" in text.split("\n", top := layout.lines_above)[top - 1]
        ):
            raise Refusal(top, layout.titles[-1].text, "may be a title or a row; quote its label")
    else:
        text = without_comments(source)
        if (clean := clean_numbers(text, layout, progress)) is not None and clean.shape[1] == width:
            return Table(clean, labels=Labels(header, computed, [], np.empty((len(clean), 0))))

    # A point among decimal commas may part thousands, so it is doubled to be refused.
    spellings = {".": "..", ",": "."} if _has_decimal_commas(text, layout, computed) else {}
    values, labels = array("d"), []
    for lines, grid in _grids(text, layout, width, progress):
        cells = grid[:, computed].ravel().tolist()
        try:
            values.frombytes(numbers_of(respelled("\0".join(cells), spellings), "\0").tobytes())
        except BadCell as bad:
            row, place = divmod(bad.index, len(computed))
            cause = f"in column {computed[place] + 1} {bad.cause}; mend it, or {CHOOSE}"
            hint = ", or pass --header if that row is one" * (not (header or row or values))
            raise Refusal(lines[row], cells[bad.index], cause + hint) from None
        for column, cells in zip(presumed, grid[:, presumed].T.tolist(), strict=True):
            if number := next(filter(is_numeric, cells), None):
                cause = f"is a number in column {column + 1}, which has none above; {CHOOSE}"
                raise Refusal(lines[cells.index(number)], number, cause)
        labels.append(grid[:, carried])
    if not listing and re.fullmatch(r"(?i)\s*(grand )?(totals?|sum|mean|average)\W*", grid[-1, 0]):
        raise Refusal(lines[-1], grid[-1, 0], f"may sum up the rows; remove it, or {CHOOSE}")
    around = Labels(header, computed, carried, np.concatenate(labels))
    return Table(np.asarray(values).reshape(-1, len(computed)), labels=around)


def _header_and_width(source: str, layout: Layout) -> tuple[list[list[str]], int]:
    """R leaves out the cell above the rows' names, which it quotes unless they are words."""
    header, rows = [row.cells for row in layout.header], [row.cells for row in layout.rows]
    is_short = header and all(width_of(row) == len(header[-1]) + 1 for row in rows)
    if is_short and (source.count('\n"') >= len(rows) or all(is_text(row[0]) for row in rows)):
        header = [["", *row] for row in header]
    width = min(len((header or rows)[0]), max(map(width_of, header + rows)))
    return [(row + [""] * width)[:width] for row in header], width


def _has_decimal_commas(text: str, layout: Layout, computed: list[int]) -> bool:
    """Among semicolons any comma is decimal. Elsewhere 1,234 needs another, such as 1,5."""
    rows = [row.cells for row in layout.rows if len(row.cells) > computed[-1]]
    cells = " ".join(row[column] for row in rows for column in computed)
    if layout.delimiter != ";":
        return bool(re.search(r"\d,(?!\d{3}\b)\d+\b(?!,)|\b0,\d", cells))
    return "," in cells or ("." not in cells and bool(re.search(r'(?m)\d,\d+"? *(;|$)', text)))


def _grids(
    text: str, layout: Layout, width: int, progress: Progress
) -> Iterator[tuple[list[int], NDArray[Any]]]:
    """Blocks of rows as arrays of cells, each with its rows' line numbers."""
    line = skipped = layout.lines_above
    reader = layout.reader(body_lines(text, layout, progress), LONGEST_CELL, strict=True)
    cells: list[str] = []
    lines: list[int] = []
    try:
        for row in reader:
            line = skipped + reader.line_num
            if len(row) != width or not row[0].strip():
                if not (filled := width_of(row)):
                    continue
                if not filled <= width <= len(row):
                    raise Refusal(line, layout.delimiter.join(row), _misfit(filled, width, layout))
                del row[width:]
            if len(cells) >= _BLOCK:
                yield lines, np.array(cells, object).reshape(-1, width)
                cells, lines = [], []
            cells += row
            lines.append(line)
    except csv.Error as error:
        cause = f'is not CSV ({error}); quote a cell whole, and write "" for a quote within it'
        raise Refusal(line + 1, text.split("\n", line + 1)[line], cause) from None
    if not cells:
        raise ValueError("the input holds no numbers")
    yield lines, np.array(cells, object).reshape(-1, width)


def _misfit(count: int, width: int, layout: Layout) -> str:
    top = (layout.header or layout.rows)[0].line
    cause = f"has {count} cell{'s' * (count > 1)}, but line {top} has {width}"
    cause += "; name each column, and write 1234.5 with a point and no separator" * (count > width)
    return cause + f". If line {top} is a title, pass --no-header" * bool(layout.header)
