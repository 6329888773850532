"""Checks quotes, brackets and separators, after which they can all be read as white space."""

import re

from .refusal import Refusal, refusal_at

_SPACES = r"[^\S\n]*"
_EMPTY = "has an empty cell"


def check_quotes(text: str, decimal_commas: bool) -> None:
    """A pair of them holds one number."""
    if '"' not in text and "'" not in text:
        return
    inside, other = r"""[^\s;"'%s]+""" % ("" if decimal_commas else ","), r"[^\s,;\[\]()]"
    for pair in re.finditer(rf"""(["'])(?:(?<!{other}.) *{inside} *\1(?!{other}))?""", text):
        if pair[0] == pair[1]:
            found = re.match(r"(.).*?\1", text[pair.start() : pair.start() + 100])
            if not found or text[pair.start() - 1 : pair.start()].isalnum():
                raise refusal_at(text, pair.start(), "has a stray quote")
            cause = "is not one number, with a point for decimals and no thousands separator"
            cause = cause if found[0][1:-1].strip() else "is an empty cell"
            raise Refusal(text, pair.start(), pair.start() + found.end(), cause)


def check_list(text: str) -> None:
    _check_brackets(text)
    if empty := re.search(r",\s*,", text) or re.search(r"[\[(]\s*[,\])]", text):
        raise Refusal(text, *empty.span(), _EMPTY)
    if "(" in text and (lone := re.search(r"\(\s*[^\s,()\[\]]+\s*\)", text)):
        raise Refusal(text, *lone.span(), "is ambiguous: in accounts, it is a negative number")


def _check_brackets(text: str) -> None:
    opened: list[int] = []
    last_end = 0
    for bracket in re.finditer(r"[\[\]()]", text):
        if not opened:
            _refuse_outside(text, last_end, bracket.start())
        if bracket[0] in "[(":
            opened.append(bracket.start())
        elif not opened or text[opened.pop()] + bracket[0] not in ("[]", "()"):
            raise Refusal(text, *bracket.span(), "closes no bracket of its kind")
        last_end = bracket.end()
    if opened:
        raise refusal_at(text, opened[-1], "opens a list that is never closed")
    _refuse_outside(text, last_end, len(text))


def _refuse_outside(text: str, start: int, end: int) -> None:
    if word := re.compile(r"[^\s,;]+").search(text, start, end):
        raise Refusal(text, *word.span(), "stands outside the list")


def check_cells(text: str, separators: str) -> None:
    """A line may end in separators, and tabs may line numbers up, unless that leaves a hole."""
    next_cell = rf"{_SPACES}[{separators}]{_SPACES}[^\s{separators}]+"
    for separator in (each for each in separators if each in text):
        if empty := re.match(next_cell, text) or re.search(rf"\n{next_cell}", text):
            raise _with_its_line(text, empty.end(), _EMPTY)
        if not re.search(rf"{separator}(?! ?[-\d])", text):  # One look settles most files.
            continue
        if empty := re.search(separator + next_cell, text):
            raise _with_its_line(text, empty.end(), _EMPTY)
        if re.search(rf"{separator}{_SPACES}(?:\n|\Z)", text):
            _refuse_holes(text, separator)
    if "\t" in text and (text[0] == "\t" or re.search(r"\t(?:(?<=\n.)| *(?:[\t\n\f]|\Z))", text)):
        _refuse_holes(text, "\t")


def _refuse_holes(text: str, separator: str) -> None:
    """A hole is an empty cell in a column that another line of as many cells fills.

    Cells are counted both with and without the empty ones at a line's end.
    """
    if not re.search(r"\n\s*\S", text):
        return
    seen: dict[tuple[int, int], tuple[list[bool], int]] = {}
    for line in re.finditer(r".+", text):
        filled = [not cell.isspace() and cell != "" for cell in line[0].split(separator)]
        if not any(filled):
            continue
        trimmed = filled[: len(filled) - filled[::-1].index(True)]
        for way, cells in enumerate((filled, trimmed)):
            other, others_end = seen.setdefault((way, len(cells)), (cells, line.end()))
            if cells != other:
                raise _with_its_line(text, line.end() if cells < other else others_end, _EMPTY)


def _with_its_line(text: str, end: int, cause: str) -> Refusal:
    """Shows what comes before `end`."""
    return Refusal(text, max(text.rfind("\n", 0, end) + 1, end - 30), end, cause)
