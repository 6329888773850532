"""An error that points into the text."""

import re

_LONGEST_SHOWN = 40


class Refusal(ValueError):
    """Its message is the token, and then the cause. A `position` tells which argument held it."""

    def __init__(self, line: int, token: str, cause: str, position: int | None = None) -> None:
        super().__init__(f"{shown(token)} {cause}")
        self.line, self.position = line, position


def shown(token: str) -> str:
    return repr(token[:_LONGEST_SHOWN].strip(" \n") + "..." * (len(token) > _LONGEST_SHOWN))


def refusal_at(text: str, start: int, cause: str, end: int | None = None) -> Refusal:
    """Without an end, it shows the word around `start`."""
    if end is None:
        before = text[max(start - _LONGEST_SHOWN // 2, 0) : start]
        end = start + len(re.split(r"[\s;]", text[start : start + _LONGEST_SHOWN + 1])[0])
        start -= len(re.split(r"[\s;]", before)[-1])
    return Refusal(text.count("\n", 0, start) + 1, text[start:end], cause, start)
