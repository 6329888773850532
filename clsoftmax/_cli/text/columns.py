"""Chooses the columns to compute on. Each has a set of names, one from each row of the header."""

import csv
import re
from collections import defaultdict

from .cells import is_numeric, is_text
from .layout import Layout
from .refusal import Refusal, shown

CHOOSE = "choose the columns with --columns"

# The last word of a name, as in `label`, `image_id` and `ImageId`.
_KEY = re.compile(
    r"(?i:(?:^|[\W_])(?:ids?|index|idx|key|labels?|target|class|y_true|gold|truth|name|token|row"
    r"|fold|epoch|step|year|timestamp))$|[a-z]I[dD]$|^#$"
)
_UNNAMED = re.compile(r"|Unnamed: [\d.]+|\.\.\.\d+")  # As pandas and R read an empty name.
_MANY_ROWS = 8


def listed_columns(listing: str, names: list[set[str]]) -> list[int]:
    """Numbers count as in `cut`. They are names only where one of them cannot be a place."""
    items = [item.strip() for item in next(csv.reader([listing], skipinitialspace=True))]
    spans, named = {item: _span(item, len(names)) for item in items}, defaultdict(list)
    for column, own in enumerate(names):
        for name in own - {""}:
            named[name].append(column)
    if unknown := [item for item in items if not spans[item] and item not in named]:
        known = shown(", ".join(named)) if named else "it has no header"
        raise ValueError(
            f"column {shown(unknown[0])} is not in 1-{len(names)}, nor a name: {known}"
        )
    counted = all(spans[item] for item in items if item.isdecimal())
    found = (
        named[each] if each in named and not counted else spans[each] or named[each]
        for each in items
    )
    return sorted({column for columns in found for column in columns})


def _span(item: str, width: int) -> range:
    if not (found := re.fullmatch(r"(?!-?$)(\d{0,9})(?:(-)(\d{0,9}))?", item)):
        return range(0)
    first = int(found[1] or 1)
    last = int(found[3] or width) if found[2] else first
    return range(first - 1, last) if first >= 1 and last <= width else range(0)


def numeric_columns(layout: Layout, names: list[set[str]]) -> tuple[list[int], list[int]]:
    """The columns of numbers, and those that are passed over only for holding none so far."""
    rows = [row.cells for row in layout.rows if len(row.cells) >= len(names)]
    columns = [*zip(*rows, strict=False)] or [()] * len(names)
    numeric, presumed, keys, is_index = [], [], set(), True
    for column, own in enumerate(names):
        cells, unnamed = columns[column], bool(own) and all(map(_UNNAMED.fullmatch, own))
        if is_index := is_index and unnamed:
            continue
        has_numbers = not cells or any(map(is_numeric, cells))
        if any(map(_KEY.search, own)):
            if has_numbers and not any(map(is_text, cells)):
                keys.add(column)
                numeric.append(column)
        elif has_numbers or not (unnamed or any(map(is_text, cells))):
            numeric.append(column)
        else:
            presumed.append(column)

    ends = {*numeric[:1], *numeric[-1:]}
    fractions = all(any(re.search(r"[.,]\d", row[column]) for column in numeric) for row in rows)
    for column in sorted(keys | ends):
        whole = [int(cell) for cell in columns[column] if re.fullmatch(r"\s*\d{1,30}\s*", cell)]
        if column in keys:
            is_key = column in ends or len(whole) == len(rows)
        else:  # Whole numbers beside fractions: many of them, or a few that count up.
            counts = len(whole) > 2 and whole == [*range(whole[0], whole[0] + len(whole))]
            many = len(whole) >= _MANY_ROWS and len({*whole}) > 1
            is_key = len(whole) == len(rows) and fractions and (counts or many)
        if is_key:
            top = (layout.header or layout.rows)[0]
            cause = f"may have ids or labels in column {column + 1}; {CHOOSE}, by name or as in 2-5"
            raise Refusal(top.line, top.text, cause)
    return numeric, presumed
