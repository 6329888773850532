"""Chooses a table's columns to compute on."""

import csv
import re
from collections import defaultdict
from typing import NamedTuple

from .cells import NUMBER, is_number, is_numeric, is_text
from .keys import CHOOSE, is_a_key
from .layout import Layout
from .refusal import shown
from .rows import width_of

_UNNAMED = re.compile(r"|Unnamed: [\d.]+|\.\.\.\d+")  # As pandas and R read an empty name.


class Columns(NamedTuple):
    header: list[list[str]]
    computed: list[int]
    carried: list[int]
    wordy: list[int]  # Carried only for holding no numbers so far, so they must hold none below.
    listed: bool  # The user has chosen them.

    @property
    def width(self) -> int:
        return len(self.computed) + len(self.carried)


def names_in(header: list[list[str]]) -> list[str]:
    return [name.strip() for name in header[0]] if header else []


def columns_of(text: str, layout: Layout, listing: str | None) -> Columns | None:
    """None, if the text has neither a header nor labels."""
    header, width = _header_and_width(text, layout)
    rows = [cells[:width] for _, _, cells in layout.rows if width_of(cells) <= width <= len(cells)]
    if listing:
        chosen, wordy = _listed(listing, header, width), list[int]()
    else:
        named, wordy = _labels(names_in(header), rows)
        chosen = {*range(width)} - {*named, *wordy}
    if not (header or listing or (wordy and len(layout.rows) > 1)):
        return None
    carried = sorted({*range(width)} - chosen)
    if not chosen:
        raise layout.rows[0].refusal(f"has only labels; {CHOOSE}")
    if not header and any(all(_ends_in_a_number(row[c]) for row in rows) for c in wordy):
        raise layout.rows[0].refusal(f"may have a number in its label; part them, or {CHOOSE}")
    second = min((row for row in layout.header + layout.titles if row > layout.top), default=None)
    has_labels = any(is_text(row[column]) for row in rows[:1] for column in carried)
    if second and (has_labels or second.cells == second.cells[:1] * width):  # As in n.a.,n.a.
        raise second.refusal("has no numbers; if it is not a row, put a # before it")
    return Columns(header, sorted(chosen), carried, wordy, bool(listing))


def _header_and_width(text: str, layout: Layout) -> tuple[list[list[str]], int]:
    """R leaves out the cell above the rows' names, which it quotes unless they are words."""
    header, rows = [row.cells for row in layout.header], [row.cells for row in layout.rows]
    is_short = header and all(width_of(row) == len(header[-1]) + 1 for row in rows)
    if is_short and (text.count('\n"') >= len(rows) or all(is_text(row[0]) for row in rows)):
        header = [["", *row] for row in header]
    width = min(len((header or rows)[0]), max(map(width_of, header + rows)))
    return [(row + [""] * width)[:width] for row in header], width


def _listed(listing: str, header: list[list[str]], width: int) -> set[int]:
    """Numbers count as in `cut`. They are names only where one of them cannot be a place."""
    items = [item.strip() for item in next(csv.reader([listing], skipinitialspace=True))]
    spans, named = {item: _span(item, width) for item in items}, defaultdict(list)
    for row in header:
        for column, name in enumerate(row):
            named[name.strip()].append(column)
    named.pop("", None)
    are_places, chosen = all(spans[item] for item in items if item.isdecimal()), set[int]()
    for item in items:
        if not (columns := (are_places and spans[item]) or named.get(item) or spans[item]):
            known = shown(", ".join(named)) if named else "the table has no header"
            raise ValueError(f"column {shown(item)} is not in 1-{width}, nor a name: {known}")
        chosen.update(columns)
    return chosen


def _span(item: str, width: int) -> range:
    if not (found := re.fullmatch(r"(?!-?$)(\d{0,9})(?:(-)(\d{0,9}))?", item)):
        return range(0)
    first = int(found[1] or 1)
    last = int(found[3] or width) if found[2] else first
    return range(first - 1, last) if first >= 1 and last <= width else range(0)


def _labels(names: list[str], rows: list[list[str]]) -> tuple[list[int], list[int]]:
    """The columns that the header shows to be labels, and the others that have no numbers."""
    named, wordy = list[int](), list[int]()
    for column, cells in enumerate(zip(*rows, strict=True)):
        is_unnamed = names and _UNNAMED.fullmatch(names[column])
        if is_unnamed and len(named) == column:
            named.append(column)
        elif all(map(is_number, cells)):
            continue  # This settles most of a wide table.
        elif len(names) > 1 and is_a_key(names[column]):
            if any(map(is_text, cells)) or not any(map(is_numeric, cells)):
                named.append(column)
        elif not any(map(is_numeric, cells)) and (is_unnamed or any(map(is_text, cells))):
            wordy.append(column)
    return named, wordy


def _ends_in_a_number(label: str) -> bool:
    return bool(re.search(rf"[\s:=]{NUMBER}$", label[-100:]))
