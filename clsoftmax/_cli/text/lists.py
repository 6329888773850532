"""Lists as Python, NumPy, PyTorch, MATLAB and JSON print them."""

import math
import re

import numpy as np

from ..table import Table
from .refusal import refusal_at

Shape = tuple[int, ...] | None  # None is that of lists which differ in length.

ROW_ENDS = {"\n": " ", "[": "\n", "]": "\n", "(": "\n", ")": "\n", ";": "\n"}

_DEEPEST = 30  # NumPy 1 allows 32 axes, and lines of lists and --groups each add one.
_CONSTRUCTOR = r"(?:\w+\.)?(?:[aA]rray|tensor)(?=\()"
_KEYWORD = r",\s*(?:dtype|shape|device|requires_grad|grad_fn)=(?:\([^()]*\)|[^,()]*)"
_SCALAR = r"""(-?)(?:\w+\.(inf|nan)\b|(?:\w+\.)?(?:float|int)\d*\(["']?([^()"'\n]*)["']?\))"""

# Neither the header `[m],[s]` nor the row `[CLS],1.5` opens one.
opens_a_list = re.compile(
    rf"""{_CONSTRUCTOR}|[\[(][\[(\s"']*(?:$|[-+\u2212.\d\[\]]|\w+[.(]|(?i:inf|infinity|nan|null|none)\b)"""
).match


def without_trimmings(text: str) -> str:
    """Leaves the brackets of `array([np.float32(1), -np.inf], dtype=float32)`."""
    if "(" not in text and "n" not in text:
        return text
    text = re.sub(rf"{_KEYWORD}|\b{_CONSTRUCTOR}", lambda m: re.sub(".", " ", m[0]), text)
    return re.sub(rf"(?<![\w.]){_SCALAR}", lambda m: "".join(m.groups("")).rjust(len(m[0])), text)


def outer_shape(text: str) -> Shape:
    """Checks the punctuation, and gives the extents of all but the innermost lists."""
    if empty := re.search(r",\s*,", text) or re.search(r"[\[(]\s*[,\])]", text):
        raise refusal_at(text, empty.start(), "has an empty cell", empty.end())
    if "(" in text and (lone := re.search(r"\(\s*[^\s,()\[\]]+\s*\)", text)):
        raise refusal_at(text, lone.start(), "is ambiguous: in accounts, it is a negative number")
    opened: list[int] = []
    inner: list[list[Shape]] = [[]]
    last_end = 0
    for bracket in re.finditer(r"\[[^\[\]()]*\]|[\[\]()]|\Z", text):
        if not opened and (word := re.compile(r"[^\s,;]+").search(text, last_end, bracket.start())):
            raise refusal_at(text, word.start(), "stands outside the list", word.end())
        last_end = bracket.end()
        if len(opened) == _DEEPEST and bracket[0].startswith(("[", "(")):
            raise refusal_at(text, opened[-1], f"nests lists more than {_DEEPEST} deep")
        if len(bracket[0]) > 1:  # An innermost list, whole.
            inner[-1].append(())
        elif bracket[0] in ("[", "("):
            opened.append(bracket.start())
            inner.append([])
        elif bracket[0]:
            if not opened or text[opened.pop()] + bracket[0] not in ("[]", "()"):
                raise refusal_at(text, bracket.start(), "closes no bracket of its kind")
            shape = _stacked(inner.pop(), only_wraps=bracket[0] == ")")
            inner[-1].append(shape)
    if opened:
        raise refusal_at(text, opened[-1], "opens a list that is never closed")
    return _stacked(inner[0], only_wraps=True)


def _stacked(shapes: list[Shape], only_wraps: bool) -> Shape:
    if not shapes or (only_wraps and len(shapes) == 1):
        return shapes[0] if shapes else ()
    return None if shapes[0] is None or len({*shapes}) > 1 else (len(shapes), *shapes[0])


def with_its_rank(table: Table, outer: Shape) -> Table:
    if table.lengths is not None or (outer is not None and len(outer) < 2):
        return table
    rows, width = table.values.shape
    if outer is None or math.prod(outer) != rows:
        return Table(table.values.ravel(), np.full(rows, width))
    return Table(table.values.reshape(*outer, width))
