"""Bare numbers, typed or listed: any separators, rows of any length, and no labels.

Each step leaves every character where it was, so a position always tells its line.
"""

import re
from argparse import Namespace
from array import array
from itertools import islice

import numpy as np

from ... import ACTIVATIONS
from ..progress import Progress
from ..table import Table
from .cells import BadCell, numbers_of, respelled
from .commas import has_decimal_commas
from .keys import refuse_keys
from .lists import ROW_ENDS, opens_a_list, outer_shape, with_its_rank, without_trimmings
from .refusal import Refusal, refusal_at
from .rows import blocks_of, first_line


def bare_numbers(text: str, options: Namespace, progress: Progress) -> Table:
    if as_list := bool(opens_a_list(text.lstrip())):
        text = without_trimmings(text)
    decimal_commas = has_decimal_commas(text, as_list, options.rows, options.op in ACTIVATIONS)
    _check_quotes(text, decimal_commas)
    as_rows = options.rows or options.as_table or options.axis not in (-1, None)
    if as_list:
        outer, table = outer_shape(text), _table(text, ROW_ENDS, as_rows, progress)
        return with_its_rank(table, outer) if as_rows else table
    for separator in ";\t" if decimal_commas else ",;\t":
        _refuse_empty_cells(text, separator)
    table = _table(text, {",": "."} if decimal_commas else {}, as_rows, progress)
    if options.rows and table.values.ndim == 2:
        refuse_keys(table.values, range(table.values.shape[1]), [], first_line(text))
    return table


def _table(text: str, spellings: dict[str, str], as_rows: bool, progress: Progress) -> Table:
    """`spellings` turns a decimal comma into a point, or brackets into the ends of rows."""
    values, ends = array("d"), [np.zeros(1, np.int64)]
    for start, raw in blocks_of(text, r"[\s;]" if "," in spellings else r"[\s,;]", progress):
        block = respelled(raw, spellings).replace(",", " ").replace(";", " ")
        if as_rows:
            counts = map(len, map(str.split, block.split("\n")[:-1]))
            ends.append(len(values) + np.fromiter(counts, np.int64).cumsum())
        try:
            values.frombytes(numbers_of(block, None).tobytes())
        except BadCell as bad:
            word, cause = next(islice(re.finditer(r"\S+", block), bad.index, None)), bad.cause
            if not (values or bad.index or spellings is ROW_ENDS) and word[0].isalpha():
                cause += "; if it starts a title, put a # before it, or if a header, pass --header"
            raise refusal_at(text, start + word.start(), cause, start + word.end()) from None
    lengths, numbers = np.diff(np.concatenate([*ends, [len(values)]])), np.asarray(values)
    return Table.of_rows(numbers, lengths[lengths > 0]) if as_rows else Table(numbers)


def _check_quotes(text: str, decimal_commas: bool) -> None:
    """A pair of them holds one number."""
    if '"' not in text and "'" not in text:
        return
    inside, other = r"""[^\s;"'%s]+""" % ("" if decimal_commas else ","), r"[^\s,;\[\]()]"
    for pair in re.finditer(rf"""(["'])(?:(?<!{other}.) *{inside} *\1(?!{other}))?""", text):
        if pair[0] == pair[1]:
            cause = "has an empty cell, a stray quote, or quotes around more than a plain number"
            raise refusal_at(text, pair.start(), cause)


def _refuse_empty_cells(text: str, separator: str) -> None:
    """A line may end in separators, and tabs may line numbers up, unless that leaves a hole.

    A hole is an empty cell in a column that another line of as many cells fills. Cells are counted
    both with and without the empty ones at a line's end.
    """
    if separator not in text:
        return
    padded, spaces = f"\n{text}\n", " *" * (" " in text)  # A look settles most files.
    signs = rf"\n{spaces}{separator}", rf"{separator}{spaces}[{separator}\n]"
    if not any(re.search(sign, padded) for sign in signs):
        return
    seen: dict[tuple[int, int], tuple[list[bool], int]] = {}
    for line in re.finditer(r".+", text):
        if any(filled := [bool(cell.strip()) for cell in line[0].split(separator)]):
            trimmed = filled[: len(filled) - filled[::-1].index(True)]
            if separator != "\t" and not all(trimmed):
                raise _empty_cell(text, line.end())
            for way, cells in enumerate((filled, trimmed)):
                other, others_end = seen.setdefault((way, len(cells)), (cells, line.end()))
                if cells != other:  # The lesser list has the first hole.
                    raise _empty_cell(text, line.end() if cells < other else others_end)


def _empty_cell(text: str, end: int) -> Refusal:
    return refusal_at(text, text.rfind("\n", 0, end) + 1, "has an empty cell", end)
