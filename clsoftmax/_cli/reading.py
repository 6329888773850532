"""The input: arguments, text or a .npy file."""

import io
import os
from bisect import bisect_right
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .progress import Progress
from .table import Table
from .text import Refusal, numbers_in

_NPY = np.lib.format.MAGIC_PREFIX


def read_arguments(words: list[str], by_rows: bool, progress: Progress) -> Table:
    """They make one line."""
    try:
        return _not_empty(numbers_in(" ".join(words), by_rows, progress, headers=False))
    except Refusal as refusal:
        ends = [*accumulate(len(word) + 1 for word in words)]
        index = bisect_right(ends, refusal.position)
        hint = "; to read that file, put -i before it" * os.path.isfile(words[index])
        raise ValueError(f"argument {index + 1}: {refusal}{hint}") from None


def read_file(path: str | None, by_rows: bool, progress: Progress) -> tuple[Table, bool]:
    """No name is stdin. Also tells whether it held text."""
    with open(path or 0, "rb", closefd=bool(path)) as file:
        if file.peek(len(_NPY)).startswith(_NPY) or is_npy(path):
            return _not_empty(Table(_array_in(file, path or "the input"))), False
        try:
            return _not_empty(numbers_in(_text_in(file), by_rows, progress, headers=True)), True
        except Refusal as refusal:
            raise ValueError(f"line {refusal.line}: {refusal}") from None


def is_npy(path: str | None) -> bool:
    return path is not None and path.lower().endswith(".npy")


def _text_in(file: io.BufferedReader) -> str:
    try:
        with io.TextIOWrapper(file, "utf-8-sig") as decoded:
            text = decoded.read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        token = error.object[error.start : error.end]
    else:
        if "\0" not in text:  # UTF-16 without its mark is valid UTF-8.
            return text
        line, token = text.count("\n", 0, text.index("\0")) + 1, b"\0"
    raise ValueError(f"line {line}: {token!r} is not UTF-8 text; save the input as UTF-8 or .npy")


def _array_in(file: io.BufferedReader, name: str) -> NDArray[Any]:
    """A memory map, unless it comes through a pipe."""
    start = file.peek(len(_NPY))[: len(_NPY)]
    if not _NPY.startswith(start):
        kind = "a pickle" if start.startswith(b"\x80") else "something else"
        raise ValueError(f"{name} is not a .npy file, but {kind}; write it with numpy.save")
    array: NDArray[Any]
    try:
        if isinstance(file.name, str) and file.seekable():
            mapped = np.lib.format.open_memmap(name, "r")
            array, rest = mapped, os.path.getsize(name) - mapped.offset - mapped.nbytes
        else:
            array = np.lib.format.read_array(stream := io.BytesIO(file.read()))
            rest = len(stream.read())
    except OSError:
        raise
    except Exception as error:  # A damaged header gives errors of many kinds.
        if "object" in str(error).lower() and isinstance(error, ValueError):
            raise ValueError(f"{name} holds pickled Python objects, not numbers") from None
        raise ValueError(f"{name} is truncated or damaged: {str(error)[:100]}") from None
    if rest:
        raise ValueError(f"{name} has {rest} more bytes after its array; save one array to a file")
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise ValueError(f"{name} holds {array.dtype}, not real numbers of up to 64 bits")
    return np.asarray(array)


def _not_empty(table: Table) -> Table:
    if not table.values.size:
        raise ValueError("the input holds no numbers")
    return table
