"""Tells whether commas separate numbers or stand inside them, or refuses to guess."""

import re

from .refusal import Refusal, refusal_at

# What may be one number, with a decimal comma or with its digits in groups.
_SIGN = r"[-+\u2212]?"
_GROUPED = rf"{_SIGN}[1-9]\d{{0,2}}(?:(?:,\d{{3}})+(?:\.\d+)?|(?:\.\d{{3}})+,\d+)"
_ONE = rf"(?:{_SIGN}\d+,\d+(?:[eE]{_SIGN}\d+)?|{_GROUPED})"
_AS_A_WORD = rf"(?<![^\s;\[(]){_ONE}(?=,?(?:[\s;\])]|$))"
_WORD_WITH_A_COMMA = r"(?<!\S)[^\s,]+,\S+"
_SPACED_GROUPS = r"(?<![\d.,])[1-9]\d{0,2}(?:[%s]\d{3})+(?!\d)"
_GROUPING_SPACES = "\xa0\u2009\u202f"

_ONE_OR_MORE = (
    "is ambiguous: it may be one number or more. Write decimals with a point and no thousands "
    "separator, and put a space after a comma that separates numbers"
)


def has_decimal_commas(text: str, as_list: bool, by_rows: bool) -> bool:
    _refuse_spaced_groups(text)
    if "," not in text or not re.search(r",(?<=\d,)\d", text):
        return False
    if ";" in text and not as_list:
        _check_decimal_commas(text, by_rows)
        return True

    gap = r"[ \t](?<=[\d.].)\s*[-+\u2212\d.]|;" if as_list else r"[ \t](?<=\S.)[ \t]*\S"
    spaced = any(each in text for each in " \t;") and re.search(gap, text)
    if spaced and (word := re.search(_AS_A_WORD, text)):
        raise Refusal(text, *word.span(), _ONE_OR_MORE)
    if as_list:
        _refuse_padded_groups(text)
    else:
        _refuse_a_column(text, by_rows)
    return False


def _refuse_padded_groups(text: str) -> None:
    """No language that prints lists would write the 000 of [1,000, 2,500]."""
    if comma := re.search(r",(?<=\d,)0\d", text):
        raise refusal_at(text, comma.start(), _ONE_OR_MORE)


def _refuse_a_column(text: str, by_rows: bool) -> None:
    """One comma that must be a separator shows that all are.

    So does `--rows`, but for 1,000, and for 1,234 where another line is a number like 999.
    """
    one, first = re.compile(_ONE), None
    for word in re.finditer(_WORD_WITH_A_COMMA, text):
        if not one.fullmatch(text, *word.span()):
            return
        if re.search(r",0\d", word[0]):
            raise Refusal(text, *word.span(), _ONE_OR_MORE)
        first = first or word
    if first and not by_rows and text.strip() != first[0]:
        raise Refusal(text, *first.span(), f"{_ONE_OR_MORE}; or pass --rows, if each line is a row")
    plain_line = by_rows and re.search(r"(?m)^[^\S\n]*[^\s,]+[^\S\n]*$", text)
    if plain_line and (grouped := re.search(rf"(?<!\S){_GROUPED}(?!\S)", text)):
        raise Refusal(text, *grouped.span(), _ONE_OR_MORE)


def _check_decimal_commas(text: str, by_rows: bool) -> None:
    if "." in text:
        cause = "has a point, and so is ambiguous among semicolons and decimal commas"
        raise refusal_at(text, text.index("."), cause)
    if comma := re.search(r",(?:(?<!\d,)|(?!\d))", text):
        raise refusal_at(text, comma.start(), "has a comma that is not decimal, as others here are")
    if not by_rows and (line := re.search(r"(?m)^(?=[^;\n]*$)[^,\n]*,", text)):
        cause = "is ambiguous: its line lacks the semicolons that would make its comma decimal"
        raise refusal_at(text, line.end() - 1, cause)


def _refuse_spaced_groups(text: str) -> None:
    """A plain space is a separator, unless semicolons do that job."""
    spaces = "".join(each for each in _GROUPING_SPACES + " " * (";" in text) if each in text)
    if spaces and (number := re.search(_SPACED_GROUPS % spaces, text)):
        cause = "is ambiguous: it may be one number or more. Leave out thousands separators"
        raise Refusal(text, *number.span(), cause)
