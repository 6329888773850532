"""Tells the titles and the header from the data, in a text's first rows."""

import re
from argparse import Namespace
from typing import NamedTuple

from .cells import is_missing, is_number, is_numeric, is_text
from .header import commented_header, header_among, is_a_title, is_from_pandas, may_be_names
from .keys import is_a_key
from .lists import opens_a_list
from .rows import Row, delimiter_and_first_rows, lines_of, width_of

_A_LONG_ROW = r"\s*-?\d*\.[-+.\deE \t,;]{10000,}\n"  # It has no label, and is no header.


class Layout(NamedTuple):
    titles: list[Row]
    header: list[Row]  # Units, or the names of groups, make it more than one row.
    rows: list[Row]  # Only the first of them, and none if the text is no table.
    delimiter: str = " "

    @property
    def top(self) -> Row:
        return (self.header or self.rows)[0]

    @property
    def lines_above(self) -> int:
        return max((row.line for row in self.titles + self.header), default=0)


def layout_of(text: str, source: str, options: Namespace) -> Layout:
    """`source` is the text with its comments."""
    is_a_table = options.header or options.columns
    if not is_a_table and (titles := _titles_if_no_table(text)) is not None:
        return Layout(titles, [], [])
    delimiter, head = delimiter_and_first_rows(text)
    if not any(map(Row.has_a_number, head)):  # Every label may start with a #.
        return layout_of(source, source, options) if text != source else Layout([], [], [])

    start = _start_of_data(head, delimiter)
    above, rows = head[:start], head[start:]
    header = header_among(above, rows, delimiter, options.rows)
    if options.header is False:  # Words that are cut as the rows are must then be a row.
        if header and delimiter != " " and width_of(above[-1].cells) == width_of(rows[0].cells) > 1:
            rows.insert(0, above.pop())
        return Layout(above, [], rows, delimiter)
    if not header and (comment := commented_header(source, rows[0], delimiter)):
        header = [comment] if is_a_table or (options.rows and is_a_key(comment.cells[0])) else []
    if is_from_pandas(rows, header):
        header = [rows.pop(0)]
    elif may_be_names(rows, delimiter, header):
        if not options.header:
            cause = "may be a row or the columns' names; pass --header or --no-header"
            raise rows[0].refusal(cause)
        header = [rows.pop(0)]
    elif options.header and not header:
        header = above[-1:] or [rows.pop(0)]
    lines = {row.line for row in header}
    return Layout([row for row in above if row.line not in lines], header, rows, delimiter)


def _titles_if_no_table(text: str) -> list[Row] | None:
    """None, if it may be a table. A list is not, nor is one line."""
    if text.find("\n", 0, -1) < 0 or re.match(_A_LONG_ROW, text):
        return []
    titles: list[Row] = []
    for number, line in enumerate(map(str.strip, lines_of(text)), 1):
        if opens_a_list(line):
            return titles
        if line and not is_a_title(line):
            break
        if line:
            titles.append(Row(number, line, []))
    return None


def _start_of_data(head: list[Row], delimiter: str) -> int:
    """The data reach up from the first row that is like the last one, as far as a row of words."""
    labels = [*map(is_text, next(filter(Row.has_a_number, head[::-1])).cells)]

    def is_like_the_last(row: Row) -> bool:
        if is_number(row.cells[0]) or not any(map(is_text, re.split(r"[\s,;]+", row.text))):
            return True
        return row.has_a_number() and [*map(is_text, row.cells)] == labels

    def is_words(row: Row) -> bool:
        cells = (cell for label, cell in zip(labels, row.cells, strict=False) if not label)
        if len(row.cells) == len(labels) and all(map(is_missing, cells)):
            return False
        if len(labels) > 1 and not any(map(is_numeric, row.cells)):
            return True
        return (delimiter == " " or len(labels) == 1) and not labels[0] and is_a_title(row.text)

    start = next(index for index, row in enumerate(head) if is_like_the_last(row))
    while start and not is_words(head[start - 1]):
        start -= 1
    return start
