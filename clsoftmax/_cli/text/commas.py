"""Tells whether bare numbers' commas and spaces part them or stand inside them, or refuses."""

import re

from .cells import GROUPED, WITH_COMMAS
from .refusal import refusal_at

_AS_A_WORD = rf"(?<![^\s;\[(]){WITH_COMMAS}(?=,?(?:[\s;\])]|$))"
_ONE_OR_MORE = (
    "is ambiguous: it may be one number or more. Write decimals with a point and no thousands "
    "separator, and put a space after a comma that separates numbers"
)


def has_decimal_commas(text: str, as_list: bool, by_rows: bool, elementwise: bool) -> bool:
    _refuse_spaced_groups(text, as_list)
    if "," not in text or not re.search(r",(?<=\d,)\d", text):
        return False
    if ";" in text and not as_list:
        _check_decimal_commas(text, by_rows)
        return True

    gap = r"[ \t](?<=[\d.].)\s*[-+\u2212\d.]|;" if as_list else r"[ \t](?<=\S.)[ \t]*\S"
    spaced = any(each in text for each in " \t;") and re.search(gap, text)
    if spaced and (word := re.search(_AS_A_WORD, text)):
        raise refusal_at(text, word.start(), _ONE_OR_MORE, word.end())
    if not as_list:
        _refuse_a_column(text, by_rows, elementwise)
    elif comma := re.search(r",(?<=\d,)0\d", text):  # No language prints the 000 of [1,000].
        raise refusal_at(text, comma.start(), _ONE_OR_MORE)
    return False


def _refuse_a_column(text: str, by_rows: bool, elementwise: bool) -> None:
    """One comma that must be a separator shows that all are.

    So does `--rows`, and so does a lone word where one number would be of no use. Neither does for
    1,000 or 1,234.5, nor for 1,234 where another line is a number like 999.
    """
    one, first = re.compile(WITH_COMMAS), None
    for word in re.finditer(r"(?<!\S)[^\s,]+,\S+", text):
        if not one.fullmatch(word[0]):
            return
        first = first or word
    if not first:
        return
    is_lone = text.strip() == first[0]
    sign = re.search(r",0\d|\.\d*,|,\d*\.", text) or (first if is_lone and elementwise else None)
    if not sign and by_rows and re.search(r"(?m)^[^\S\n]*[^\s,]+[^\S\n]*$", text):
        sign = re.search(rf"(?<!\S){GROUPED}(?!\S)", text)
    if sign:
        raise refusal_at(text, sign.start(), _ONE_OR_MORE)
    if not (by_rows or is_lone):
        raise refusal_at(
            text, first.start(), f"{_ONE_OR_MORE}; or pass --rows, if each line is one"
        )


def _check_decimal_commas(text: str, by_rows: bool) -> None:
    if "." in text:
        cause = "has a point, and so is ambiguous among semicolons and decimal commas"
        raise refusal_at(text, text.index("."), cause)
    if comma := re.search(r",(?:(?<!\d,)|(?!\d))", text):
        raise refusal_at(text, comma.start(), "has a comma that is not decimal, as others here are")
    if not by_rows and (line := re.search(r"(?m)^(?=[^;\n]*$)[^,\n]*,", text)):
        cause = "is ambiguous: its line lacks the semicolons that would make its comma decimal"
        raise refusal_at(text, line.end() - 1, cause)


def _refuse_spaced_groups(text: str, as_list: bool) -> None:
    """A plain space is a separator, unless something else does that job or zeros follow it."""
    delimited = not as_list and any(each in text for each in ",;\t")
    for space in (each for each in " \xa0\u2009\u202f" if each in text):
        group = r"0\d\d" if space == " " and not delimited else r"\d{3}"
        start = r"(?<![\d.])(?<!\d )" if space == " " and delimited else r"(?<![\d.])"
        number = rf"{start}[1-9]\d{{0,2}}(?:{space}{group})+(?!\d)"
        if re.search(rf"{space}(?<=\d.){group}", text) and (found := re.search(number, text)):
            cause = "is ambiguous: it may be one number or more. Leave out thousands separators"
            raise refusal_at(text, found.start(), cause, found.end())
