"""Chooses the columns to compute on. Each has a set of names, one from each row of the header."""

import csv
import re
from collections import defaultdict
from itertools import pairwise

from .cells import is_numeric, is_text
from .layout import Layout, width_of
from .refusal import Refusal, shown

CHOOSE = "choose the columns with --columns"

# The last word of a name, as in `label`, `image_id` and `ImageId`.
_KEY = re.compile(
    r"(?i:(?:^|[\W_])(?:ids?|index|idx|key|labels?|target|class|y_true|gold|truth|name|token|row"
    r"|fold|epoch|step|year|date|time|timestamp))$|[a-z]I[dD]$|^#$"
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
    counted, chosen = all(spans[item] for item in items if item.isdecimal()), set[int]()
    for item in items:
        if not (columns := (counted and spans[item]) or named.get(item) or spans[item]):
            known = shown(", ".join(named)) if named else "the table has no header"
            raise ValueError(f"column {shown(item)} is not in 1-{len(names)}, nor a name: {known}")
        chosen.update(columns)
    return sorted(chosen)


def _span(item: str, width: int) -> range:
    if not (found := re.fullmatch(r"(?!-?$)(\d{0,9})(?:(-)(\d{0,9}))?", item)):
        return range(0)
    first = int(found[1] or 1)
    last = int(found[3] or width) if found[2] else first
    return range(first - 1, last) if first >= 1 and last <= width else range(0)


def numeric_columns(layout: Layout, names: list[set[str]]) -> tuple[list[int], list[int]]:
    """The columns of numbers, and those that are passed over only for holding none so far."""
    rows = [row.cells for row in layout.rows if width_of(row.cells) <= len(names) <= len(row.cells)]
    if not rows:  # They will be refused for their width.
        return [*range(len(names))], []
    fractions = all(re.search(r"\d[.,]\d", " ".join(row)) for row in rows)
    numeric, presumed, is_index = [], [], True
    for column, (own, *cells) in enumerate(zip(names, *rows, strict=False)):
        unnamed = bool(own) and all(map(_UNNAMED.fullmatch, own))
        is_key = len(names) > 1 and any(map(_KEY.search, own))
        is_index, has_numbers = is_index and unnamed, any(map(is_numeric, cells))
        if is_index or (is_key and (any(map(is_text, cells)) or not has_numbers)):
            continue
        if not has_numbers and (unnamed or any(map(is_text, cells))):
            presumed.append(column)
        elif _holds_keys(cells, is_key, fractions) or (is_key and column in (0, len(names) - 1)):
            top = (layout.header or layout.rows)[0]
            cause = f"may have ids or labels in column {column + 1}; {CHOOSE}, by name or as in 2-5"
            raise Refusal(top.line, top.text, cause)
        else:
            numeric.append(column)
    return numeric, presumed


def _holds_keys(cells: list[str], is_named_so: bool, beside_fractions: bool) -> bool:
    """Whole numbers do if they are so named, or stand beside fractions and count up or are many."""
    if is_named_so:
        return all(re.fullmatch(r"\s*-?\d+(?:\.0)?\s*", cell) for cell in cells)
    if not (beside_fractions and all(cell.strip().isdecimal() for cell in cells)):
        return False
    steps = {float(after) - float(before) for before, after in pairwise(cells)}
    return (steps == {1} and len(cells) > 2) or (steps != {0} and len(cells) >= _MANY_ROWS)
