"""Takes out comments, and leaves each line's number as it was."""

import re
from collections.abc import Callable

from .cells import ERROR, NUMBER, is_text

_QUOTED = r'(?<![^\s,;])"[^"]*(?:""[^"]*)*"'
_RULED = r"(?:\A|^#+\n)(?:#+(?: |[A-Z]?[a-z]).*\n)+#+$"  # Comments over a line of #s.
_FENCE = r"\A```\w*$|^```\s*\Z"  # As in Markdown.
_PROSE = r"#| *:| +(?!(?i:inf|infinity|nan|na|null|none)\b)[^\W\d]"  # As after #NB or #WARNING!
_COMMENT = rf"(?<!\S)(?!{ERROR}(?!{_PROSE})|#[,;\t]\S)#.*"  # Neither #N/A nor `#,a,b` is one.


def _is_labelled(line: str) -> bool:
    """As in `Room #3,1.5` and `a,Order #`: the # follows a word, outside any list, in a cell."""
    before, _, after = line.partition("#")
    has_a_word = re.search(rf"(?<![\w.])(?!{NUMBER}\b)[^\W\d]", before)
    goes_on = re.search(r"\s-?\d|[,;\t]\S", after)
    _, *others = re.split(r"[,;\t]", before)
    ends_a_name = others and is_text(others[-1]) and not re.match(r"\s+\S", after)
    return bool(has_a_word and (goes_on or ends_a_name) and not re.search(r"[\[()]", before))


def without_comments(text: str, is_a_row: Callable[[str], bool] = _is_labelled) -> str:
    """A # starts none within quotes, nor in a line that is a row of a table as it stands."""

    def replacement(found: re.Match[str]) -> str:
        if found["quoted"] or is_a_row(text[text.rfind("\n", 0, found.start()) + 1 : found.end()]):
            return found[0]
        return "\n" * found[0].count("\n")

    pattern = rf'(?m)(?=[#"`])(?:(?P<quoted>{_QUOTED})|{_RULED}|{_FENCE}|{_COMMENT})'
    return re.sub(pattern, replacement, text) if "#" in text or "`" in text else text
