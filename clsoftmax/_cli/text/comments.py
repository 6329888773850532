"""Takes out comments, and leaves each line's number as it was."""

import re

from .cells import ERROR
from .refusal import refusal_at

_QUOTED = r'(?<![^\s,;])"[^"]*(?:""[^"]*)*"'
_PROSE = r" *:| +(?!(?i:inf|infinity|nan|na|null|none)\b)[^\W\d]"  # As after #NB or #WARNING!
_HASH = rf"(?!{ERROR}(?!#|{_PROSE}))#"  # Dropping a spreadsheet's error would lose a row.
_BANNER = r"^(?:#+\n)?(?:#+ .*\n)+(?:#+$)?|^```.*"  # Rules around comments; Markdown's fence.


def without_comments(text: str) -> str:
    """A # starts one unless it is in a name, as in `Item #3` and `#,a,b`."""
    in_a_name = r"(?<=[^\W\d] )(?<![iI]nf )(?<![nN]a[nN] )#\S|#[,;\t]\w"
    return _without(rf"(?<!\S)(?!{in_a_name}){_HASH}.*", text)


def without_comments_among_labels(
    text: str, delimiter: str, first_is_label: bool, last_is_number: bool
) -> str:
    """Labels may hold a #, so only what cannot be one is a comment."""
    after_a_row = rf"|(?<=\s){_HASH}[^#\n{delimiter.strip(' ')}]*$" * last_is_number
    text = _without(rf"^ *{_HASH}(?:#* .*|[^{delimiter}\n]*$){after_a_row}", text)
    for found in re.finditer(rf"(?m){_QUOTED}|^(#[^\s,;]+)", text) if "#" in text else ():
        if found[1] and first_is_label:
            cause = "may be a label or a comment; quote it, add a space after #, or pass --columns"
            raise refusal_at(text, found.start(), cause, found.end())
    return text


def _without(comment: str, text: str) -> str:
    if "#" not in text and "`" not in text:
        return text
    pattern = rf'(?m)(?=[#"` ])(?:({_QUOTED})|{_BANNER}|{comment})'
    return re.sub(pattern, lambda found: found[1] or "\n" * found[0].count("\n"), text)
