"""Numbers from text as people type and save it. docs/command-line.md has the rules."""

import logging
import re
from argparse import Namespace

from ... import ACTIVATIONS
from ..progress import Progress
from ..table import Table
from .commas import has_decimal_commas
from .comments import without_comments
from .layout import Row, is_title, layout_of
from .lists import ROW_ENDS, opens_a_list, outer_shape, with_its_rank, without_trimmings
from .numbers import bare_numbers, refuse_empty_cells
from .refusal import Refusal, shown
from .tables import table_in

__all__ = ["Refusal", "numbers_in"]

_log = logging.getLogger("clsoftmax")


def numbers_in(source: str, options: Namespace, progress: Progress) -> Table:
    text, table, header = without_comments(source), None, []
    titles = _titles_above_a_list(text)
    as_list, for_tables = titles is not None, options.header or options.columns
    if as_list and for_tables:
        raise ValueError("--header and --columns are for tables, and the input is a list")
    has_lines = "\n" in text.strip()
    if not as_list and (has_lines or for_tables) and (layout := layout_of(text, options.header)):
        titles, header = layout.titles, layout.header
        if not layout.rows:
            raise ValueError("the input holds a header, and no numbers")
        table = table_in(source, layout, options.columns, progress)
    if table is None:
        if titles:
            text = "\n" * titles[-1].line + text.split("\n", titles[-1].line)[-1]
        table = _bare(text, as_list, options, progress)

    table, labels = _arranged(table, options), table.labels
    if options.format in ("csv", "tsv"):
        _note_skipped(titles or [])
        return table
    _note_skipped((titles or []) + ([] if for_tables else header))
    if labels and labels.carried and not options.columns:
        columns = ", ".join(str(column + 1) for column in labels.carried)
        _log.warning("softmax: passed over column %.100s, as labels", columns)
    return table._replace(labels=None)


def _titles_above_a_list(text: str) -> list[Row] | None:
    titles: list[Row] = []
    number, end = 1, 0
    for line in re.finditer(r"\S.*", text):
        if opens_a_list(line[0]):
            return titles
        if not is_title(line[0]):
            break
        number, end = number + text.count("\n", end, line.start()), line.start()
        titles.append(Row(number, line[0], []))
    return None


def _bare(text: str, as_list: bool, options: Namespace, progress: Progress) -> Table:
    as_rows = options.rows or options.axis not in (-1, None) or options.format in ("csv", "tsv")
    text = without_trimmings(text) if as_list else text
    decimal_commas = has_decimal_commas(text, as_list, options.rows, options.op in ACTIVATIONS)
    if as_list:
        outer = outer_shape(text)
        table = bare_numbers(text, ROW_ENDS, as_rows, progress)
        return with_its_rank(table, outer) if as_rows else table
    refuse_empty_cells(text, ";" if decimal_commas else ",;")
    return bare_numbers(text, {",": "."} if decimal_commas else {}, as_rows, progress)


def _arranged(table: Table, options: Namespace) -> Table:
    """Rows or one vector, as the flags say. Refuses where they seem to have been forgotten."""
    values, elementwise = table.values, options.op in ACTIVATIONS
    is_grid = sum(extent > 1 for extent in values.shape) > 1 or table.lengths is not None
    if options.rows or (is_grid and options.axis not in (-1, None)):
        along_rows = options.axis in (-1, values.ndim - 1) and not elementwise
        if along_rows and values.size > 1 and values.shape[-1] == 1:
            other = "" if options.header or options.columns else ", or leave out --rows"
            raise ValueError(f"each row has one number; for their column, pass --axis 0{other}")
        return table
    if table.labels and is_grid and options.axis == -1 and not elementwise:
        raise ValueError(
            "the input is a table: pass --rows to compute on each row, --axis 0 on each column, "
            "or --axis all on all of it"
        )
    return (
        table._replace(is_one_vector=True)
        if options.format in ("csv", "tsv")
        else Table(values.ravel())
    )


def _note_skipped(rows: list[Row]) -> None:
    if rows:
        first, last = rows[0].line, rows[-1].line
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        quoted = [shown(row.text) for row in rows]
        if len(quoted) > 4:
            quoted[2:-2] = ["..."]
        _log.warning("softmax: skipped %s, as a title or header: %s", lines, ", ".join(quoted))
