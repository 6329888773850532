"""An error that points into the text."""

import re

_LONGEST_SHOWN = 40


class Refusal(ValueError):
    """Its message is the token that starts at `position`, and then the cause."""

    def __init__(self, text: str, position: int, end: int, cause: str) -> None:
        super().__init__(f"{shown(text, position, end)} {cause}")
        self.position, self.line = position, text.count("\n", 0, position) + 1


def shown(text: str, start: int, end: int) -> str:
    token = text[start : min(end, start + _LONGEST_SHOWN)].strip(" \f\n")
    return repr(token + "..." * (end - start > _LONGEST_SHOWN))


def refusal_at(text: str, position: int, cause: str) -> Refusal:
    """Refuses the word around a position."""
    before = text[max(position - _LONGEST_SHOWN // 2, 0) : position + 1]
    start = position + 1 - max(len(re.split(r"[\s;]", before)[-1]), 1)
    word = re.split(r"[\s;]", text[start : start + _LONGEST_SHOWN + 1])[0]
    return Refusal(text, start, start + max(len(word), 1), cause)
