"""Numbers from text as people type and save it. docs/command-line.md has the rules."""

import logging
from argparse import Namespace

from ... import ACTIVATIONS
from ..progress import Progress
from ..table import Table
from .bare import bare_numbers
from .cells import may_hold_a_number, refuse_an_endless_word
from .columns import columns_of
from .comments import without_comments
from .layout import Layout, layout_of
from .refusal import Refusal, shown
from .rows import below
from .tables import table_in

__all__ = ["Refusal", "may_hold_a_number", "numbers_in"]

_log = logging.getLogger("clsoftmax")


def numbers_in(source: str, options: Namespace, progress: Progress) -> Table:
    refuse_an_endless_word(source)
    text = without_comments(source)
    layout = layout_of(text, source, options)
    if layout.rows and (columns := columns_of(text, layout, options.columns)):
        table = table_in(source, layout, columns, progress)
    elif options.header or options.columns:
        raise ValueError("the input holds no numbers in a table, as --header and --columns need")
    else:
        table = bare_numbers(below(text, layout.lines_above), options, progress)
    arranged = _arranged(table, options)
    if table.values.size:
        _note_what_is_left_out(table, layout, options)
    return arranged


def _arranged(table: Table, options: Namespace) -> Table:
    """Rows or one vector, as the flags say. Refuses where they seem to have been forgotten."""
    values, along_rows = table.values, options.op not in ACTIVATIONS and options.axis == -1
    is_grid = sum(extent > 1 for extent in values.shape) > 1 or table.lengths is not None
    if options.rows or (is_grid and options.axis not in (-1, None)):
        if along_rows and values.size > 1 and values.shape[-1] == 1:
            other = "" if options.header or options.columns else ", or leave out --rows"
            raise ValueError(f"each row has one number; for their column, pass --axis 0{other}")
        return table if options.as_table else table._replace(labels=None)
    if table.labels and is_grid and along_rows:
        flags = "--rows to compute on each row, --axis 0 on each column, or --axis all on the whole"
        raise ValueError(f"the input is a table: pass {flags}")
    return table._replace(is_one_vector=True) if options.as_table else Table(values.ravel())


def _note_what_is_left_out(table: Table, layout: Layout, options: Namespace) -> None:
    unasked = not (options.as_table or options.columns)
    if rows := sorted(layout.titles + (layout.header if unasked and not options.header else [])):
        first, last = rows[0].line, rows[-1].line
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        quoted = [shown(row.text) for row in rows]
        if len(quoted) > 4:
            quoted[2:-2] = ["..."]
        _log.warning("softmax: skipped %s, as a title or header: %s", lines, ", ".join(quoted))
    if unasked and table.labels and table.labels.carried:
        columns = ", ".join(str(column + 1) for column in table.labels.carried)
        _log.warning("softmax: passed over column %.100s, as labels", columns)
