"""Results as text, CSV or TSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .digits import fixed, shortest
from .progress import Progress
from .table import Table

_BLOCK = 2**16  # Values.
_DIGITS = 3

# What a spreadsheet would run: the first character decides, unless all of it is a plain number.
_FORMULA = re.compile(r"(?![-+][\d.,]+(?:[eE][-+]?\d+)?\s*\Z)\s*[-+=@]|\t")


def write_text(
    table: Table, delimiter: str, precision: int | str | None, file: IO[bytes], progress: Progress
) -> None:
    """A line for each row along the last axis. A precision is decimals, "full", or None to fit."""
    if not table.labels:
        file.writelines(_blocks(table, delimiter, precision, _BLOCK, progress))
        return
    header, computed, carried, cells = table.labels
    columns, order = sorted(computed + carried), np.argsort(computed + carried)
    file.write(_csv(([_as_text(row[column]) for column in columns] for row in header), delimiter))
    count = _BLOCK // len(computed) + 1
    for index, block in enumerate(_blocks(table, " ", precision, count * len(computed), progress)):
        results = np.array(block.decode().split(), object).reshape(-1, len(computed))
        texts = np.frompyfunc(_as_text, 1, 1)(cells[index * count :][:count])
        file.write(_csv(np.hstack([results, texts])[:, order].tolist(), delimiter))


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _csv(rows: Iterable[list[str]], delimiter: str) -> bytes:
    writer = partial(csv.writer, text := io.StringIO(), delimiter=delimiter, lineterminator="\n")
    plain, quoted = writer(), writer(quoting=csv.QUOTE_ALL)
    for row in rows:  # Without quotes, a # would start a comment.
        (quoted if row[0].lstrip().startswith("#") else plain).writerow(row)
    return text.getvalue().encode(errors="surrogateescape")


def _blocks(
    table: Table, delimiter: str, precision: int | str | None, size: int, progress: Progress
) -> Iterator[bytes]:
    values = np.atleast_1d(table.values)
    ends = None if table.lengths is None else np.cumsum(table.lengths)
    decimals = _fitting_decimals(values, ends) if precision is None else None
    for start in range(0, values.size, size):
        progress.show("writing", start / values.size)
        block = values.flat[start : start + size]
        places = np.arange(start, start + len(block) + 1)
        rows = places // values.shape[-1] if ends is None else ends.searchsorted(places, "right")
        gaps = np.where(np.diff(rows), b"\n", delimiter.encode())
        if precision == "full":
            yield shortest(block, gaps)
        else:
            own = np.array(precision) if decimals is None else decimals[rows[:-1]]
            yield fixed(block, own, gaps)


def _fitting_decimals(values: NDArray[Any], ends: NDArray[Any] | None) -> NDArray[Any]:
    """For each row, enough that a largest magnitude under 0.01 still shows three digits."""
    low, high = (
        extreme.reduce(values, -1) if ends is None else extreme.reduceat(values, [0, *ends[:-1]])
        for extreme in (np.fmin, np.fmax)
    )
    largest = np.fmax(-np.ravel(low), np.ravel(high)).astype(np.float64)
    small = np.where((largest > 0) & (largest < 0.01), largest, 0.1)
    return (_DIGITS - 1 - np.floor(np.log10(small))).astype(np.int16)
