"""Numbers from text as people type and save it. docs/command-line.md has the rules."""

import logging
from argparse import Namespace

from ... import ACTIVATIONS
from ..progress import Progress
from ..table import Table
from .comments import without_comments
from .layout import Layout, layout_of
from .numbers import bare_numbers
from .refusal import Refusal, shown
from .tables import table_in

__all__ = ["Refusal", "numbers_in"]

_log = logging.getLogger("clsoftmax")


def numbers_in(source: str, options: Namespace, progress: Progress) -> Table:
    text = without_comments(source)
    layout = layout_of(text, options)
    table = table_in(source, layout, options.columns, progress) if layout.rows else None
    if not table and (options.header or options.columns):
        raise ValueError("the input holds no numbers in a table, as --header and --columns need")
    table = table or bare_numbers(text, layout, options, progress)
    arranged = _arranged(table, options)
    _note_what_is_left_out(table, layout, options)
    return arranged


def _arranged(table: Table, options: Namespace) -> Table:
    """Rows or one vector, as the flags say. Refuses where they seem to have been forgotten."""
    values, has_an_axis = table.values, options.op not in ACTIVATIONS
    is_grid = sum(extent > 1 for extent in values.shape) > 1 or table.lengths is not None
    if options.rows or (is_grid and options.axis not in (-1, None)):
        if has_an_axis and options.axis == -1 and values.size > 1 and values.shape[-1] == 1:
            other = "" if options.header or options.columns else ", or leave out --rows"
            raise ValueError(f"each row has one number; for their column, pass --axis 0{other}")
        return table if options.as_table else table._replace(labels=None)
    if table.labels and is_grid and has_an_axis and options.axis == -1:
        flags = "--rows to compute on each row, --axis 0 on each column, or --axis all on the whole"
        raise ValueError(f"the input is a table: pass {flags}")
    return table._replace(is_one_vector=True) if options.as_table else Table(values.ravel())


def _note_what_is_left_out(table: Table, layout: Layout, options: Namespace) -> None:
    unasked = not (options.as_table or options.columns)
    if rows := layout.titles + (layout.header if unasked and not options.header else []):
        first, last = rows[0].line, rows[-1].line
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        quoted = [shown(row.text) for row in rows]
        quoted[2:-2] = ["..."] * (len(quoted) > 4)
        _log.warning("softmax: skipped %s, as a title or header: %s", lines, ", ".join(quoted))
    if unasked and table.labels and table.labels.carried:
        columns = ", ".join(str(column + 1) for column in table.labels.carried)
        _log.warning("softmax: passed over column %.100s, as labels", columns)
