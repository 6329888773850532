"""Reads a table that has a header or labels, in which each row is as wide as the first."""

import csv
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..progress import Progress
from ..table import Labels, Table
from .cells import LONGEST_CELL, BadCell, is_number, is_numeric, numbers_of, respelled
from .columns import Columns, names_in
from .comments import without_comments
from .keys import CHOOSE, refuse_keys
from .layout import Layout
from .refusal import Refusal, refusal_at
from .rows import below, lines_of, reader, width_of

_BLOCK = 2**16  # Cells.
_SWAPPED = {",": "\1", ".": ",", "\1": "."}  # Among decimal commas, points part the thousands.
_TOTALS = r"(?i)\s*(grand )?(totals?|sum|mean|average)\W*"


def table_in(source: str, layout: Layout, columns: Columns, progress: Progress) -> Table:
    text = _without_comments(below(source, layout.lines_above), layout.delimiter, columns)
    if (values := _clean_numbers(text, layout, columns, progress)) is not None:
        labels = np.empty((len(values), 0))
    else:
        values, labels = _numbers_and_labels(text, layout, columns, progress)
    if not columns.listed:
        refuse_keys(values, columns.computed, names_in(columns.header), layout.top)
    return Table(values, labels=Labels(columns.header, columns.computed, columns.carried, labels))


def _without_comments(body: str, delimiter: str, columns: Columns) -> str:
    """A label may hold a #, so a line that is a whole row is left as it is."""

    def is_a_row(line: str) -> bool:
        cells = next(reader([line], delimiter)) if columns.carried and "\n" not in line else []
        numbers = [cells[c] for c in columns.computed] if len(cells) == columns.width else []
        fits = any(map(is_numeric, numbers)) and not any("#" in cell for cell in numbers)
        if fits and not columns.listed and re.match(r"#(?!#\S)", line):  # ##ing is a token.
            cause = "may be a label or a comment; quote the label, or pass --columns to keep it"
            raise refusal_at(body, start := body.index(line), cause, start + len(line))
        return fits

    return without_comments(body, is_a_row)


def _clean_numbers(
    text: str, layout: Layout, columns: Columns, progress: Progress
) -> NDArray[Any] | None:
    """NumPy's reader is twice as quick, but cannot say what is wrong, nor tell 1e999 from inf."""
    if not columns.carried and re.search(r"\S", text):
        with suppress(ValueError):
            lines, delimiter = lines_of(text, progress), layout.delimiter.strip(" ") or None
            values = np.loadtxt(lines, comments=None, delimiter=delimiter, ndmin=2)
            if values.shape[1] == columns.width and not np.isinf(values).any():
                return values
    return None


def _numbers_and_labels(
    text: str, layout: Layout, columns: Columns, progress: Progress
) -> tuple[NDArray[Any], NDArray[Any]]:
    computed, values, labels = columns.computed, array("d"), []
    spellings = _SWAPPED if _has_decimal_commas(text, layout, computed) else {}
    for lines, grid in _grids(text, layout, columns, progress):
        cells = grid[:, computed].ravel().tolist()
        try:
            values.frombytes(numbers_of(respelled("\0".join(cells), spellings), "\0").tobytes())
        except BadCell as bad:
            row, place = divmod(bad.index, len(computed))
            cause = f"in column {computed[place] + 1} {bad.cause}; mend it, or {CHOOSE}"
            if not (columns.header or row or values):
                cause += ", or pass --header if that row is one"
            raise Refusal(lines[row], cells[bad.index], cause) from None
        for column, cells in zip(columns.wordy, grid[:, columns.wordy].T.tolist(), strict=True):
            if number := next(filter(is_numeric, cells), None):
                cause = f"is a number in column {column + 1}, which has none above; {CHOOSE}"
                raise Refusal(lines[cells.index(number)], number, cause)
        labels.append(grid[:, columns.carried])
    if not columns.listed and re.fullmatch(_TOTALS, grid[-1, 0]):
        raise Refusal(lines[-1], grid[-1, 0], f"may sum up the rows; remove it, or {CHOOSE}")
    return np.asarray(values).reshape(-1, len(computed)), np.concatenate(labels)


def _has_decimal_commas(text: str, layout: Layout, computed: list[int]) -> bool:
    """Among semicolons any comma is decimal. Elsewhere 1,234 needs another, such as 1,5."""
    rows = [row.cells for row in layout.rows if len(row.cells) > computed[-1]]
    cells = "|".join(row[column] for row in rows for column in computed)
    if layout.delimiter != ";":
        return bool(re.search(r"\d,(?!\d{3}\b)\d+\b(?!,)|\b0,\d", cells))
    return "," in cells or ("." not in cells and bool(re.search(r'(?m)\d,\d+"? *(;|$)', text)))


def _grids(
    text: str, layout: Layout, columns: Columns, progress: Progress
) -> Iterator[tuple[list[int], NDArray[Any]]]:
    """Blocks of rows as arrays of cells, each with its rows' line numbers."""
    delimiter, width, line = layout.delimiter, columns.width, 0
    rows = reader(lines_of(text, progress), delimiter, LONGEST_CELL, strict=bool(columns.carried))
    cells, lines = list[str](), list[int]()
    try:
        for row in rows:
            start, line = line + 1, rows.line_num
            if line > start and _has_swallowed_rows(row, delimiter):
                raise Refusal(start, row[0], 'has a quote that spans rows; write a lone " as """"')
            if len(row) != width or not row[0].strip():
                if not (filled := width_of(row)) and row != [""]:  # That is a quoted empty cell.
                    continue
                if not filled <= width <= len(row):
                    raise Refusal(line, delimiter.join(row), _misfit(filled, width, layout))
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


def _has_swallowed_rows(row: list[str], delimiter: str) -> bool:
    """Vocabularies are often written with tabs or spaces and no quoting, and have the token `"`."""
    first, *_, last = delimiter.join(row).split("\n")
    are_rows = min(first.count(delimiter), last.count(delimiter)) >= len(row) - 1
    words = (word for cell in row if "\n" in cell for word in cell.split())
    return delimiter in " \t" and are_rows and any(map(is_number, words))


def _misfit(count: int, width: int, layout: Layout) -> str:
    top = layout.top.line
    cause = f"has {count} cell{'s' * (count != 1)}, but line {top} has {width}"
    if count > width:
        cause += "; name each column, and write 1234.5 with a point and no separator"
    return f"{cause}. If line {top} is a title, pass --no-header" if layout.header else cause
