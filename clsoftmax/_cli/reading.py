"""The input: arguments, text or a .npy file."""

import io
import json
import os
from argparse import Namespace
from bisect import bisect_right
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .formats import foreign_format_of, format_named
from .progress import Progress
from .table import Table
from .text import Refusal, may_hold_a_number, numbers_in

_NPY = np.lib.format.MAGIC_PREFIX


def read_arguments(options: Namespace, progress: Progress) -> Table:
    """They make one line."""
    words = options.numbers
    try:
        return _not_empty(numbers_in(" ".join(words), options, progress))
    except Refusal as refusal:
        if refusal.position is None:
            raise
        ends = [*accumulate(len(word) + 1 for word in words)]
        index = bisect_right(ends, refusal.position)
        hint = "; to read that file, put -i before it" * os.path.isfile(words[index])
        raise ValueError(f"argument {index + 1}: {refusal}{hint}") from None


def read_file(options: Namespace, progress: Progress) -> tuple[Table, bool]:
    """No name is stdin. Also tells whether it held text."""
    path, name = options.input, options.input or "the input"
    with open(path or 0, "rb", closefd=bool(path)) as file:
        start = file.peek(len(_NPY))
        if kind := foreign_format_of(start):
            raise ValueError(f"{name} is {kind}; unpack it, or save it as text, CSV or .npy")
        if start.startswith(_NPY) or format_named(path) == "npy":
            if options.header or options.columns:
                raise ValueError(f"--header and --columns are for text, and {name} is a .npy file")
            return _not_empty(Table(_array_in(file, name))), False
        # A byte of an older code page can only be in a label, and so is carried as it is.
        with io.TextIOWrapper(file, json.detect_encoding(start), "surrogateescape") as decoded:
            text = "".join(iter(lambda: decoded.read(2**20), ""))  # One read takes twice as long.
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"line {line} has a null byte, so {name} is neither text nor a .npy file")
    if not may_hold_a_number(text):
        raise ValueError(f"{name} holds no numbers")
    try:
        return _not_empty(numbers_in(text, options, progress)), True
    except Refusal as refusal:
        raise ValueError(f"line {refusal.line}: {refusal}") from None


def _array_in(file: io.BufferedReader, name: str) -> NDArray[Any]:
    """A memory map, unless it comes through a pipe."""
    if not _NPY.startswith(file.peek(len(_NPY))[: len(_NPY)]):
        raise ValueError(f"{name} is not a .npy file; write it with numpy.save")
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
