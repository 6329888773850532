"""Blanks out what stands around the numbers: comments, headers, and the trimmings of a repr."""

import logging
import re

from .refusal import Refusal, shown

_log = logging.getLogger("clsoftmax")

_BLANK = "\f"  # White space that nobody types between numbers.

# A spreadsheet's #N/A and #DIV/0!, in any language, are cells that a comment would drop in silence.
_NO_PROSE = r"(?! *:| +(?!(?i:inf|infinity|nan|na|null|none)\b)[^\W\d])"
_ERROR_CELL = rf"N/[A-Z]\b|DIV/0!|(?:N[A-Z]\b|[A-Z/0]+[!?]){_NO_PROSE}"
_COMMENT = rf"#(?<!\S#)(?!{_ERROR_CELL}).*"

_CONSTRUCTOR = r"(?:\w+\.)?(?:[aA]rray|tensor)(?=\()"
_KEYWORD = r",\s*(?:dtype|shape|device|requires_grad|grad_fn)=(?:\([^()]*\)|[^,()]*)"
_SCALAR = r"""(-?)(?:\w+\.(inf|nan)\b|(?:\w+\.)?(?:float|int)\d*\(["']?([^()"'\n]*)["']?\))"""
_LIST = rf"\s*(?:{_CONSTRUCTOR}|[\[(])"

_TOKEN = r"""[^\s,;"'\[\]()]+"""
_NUMBER = r"(?i:[-+\u2212]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+\u2212]?\d+)?|inf|infinity|nan))"
_LIKE_A_NUMBER = rf"\W*(?:[\d\u221e\xbc-\xbe].*|{_NUMBER})|#.*"  # With infinity and fractions.
_MISSING = r"(?i)-|\?|<?n/?a>?|null|none|true|false"


def without_comments(text: str) -> str:
    return re.sub(_COMMENT, _blanked, text) if "#" in text else text


def without_headers(text: str) -> str:
    headers = []
    for line in re.finditer(r"[^\s,;].*", text):
        if not _is_header(line[0][:10_000]):
            break
        headers.append(line)
    if not headers:
        return text

    _refuse_row_labels(text, headers[-1])
    first, last = (text.count("\n", 0, line.start()) + 1 for line in (headers[0], headers[-1]))
    lines = f"line {first}" if first == last else f"lines {first} to {last}"
    quoted = [shown(text, *line.span()) for line in headers]
    if len(quoted) > 4:
        quoted[2:-2] = ["..."]
    _log.warning("softmax: skipped %s, as a title or header: %s", lines, ", ".join(quoted))
    above = text[: headers[-1].end()]
    return text.replace(above, re.sub(r".+", _blanked, above), 1)


def is_list(text: str) -> bool:
    return bool(re.match(_LIST, text))


def without_trimmings(text: str) -> str:
    """Leaves the brackets of `array([np.float32(1), -np.inf], dtype=float32)`."""
    if "(" not in text and "n" not in text:
        return text
    text = re.sub(rf"{_KEYWORD}|\b{_CONSTRUCTOR}", _blanked, text)
    return re.sub(rf"(?<![\w.]){_SCALAR}", lambda m: "".join(m.groups("")).rjust(len(m[0])), text)


def _refuse_row_labels(text: str, header: re.Match[str]) -> None:
    start = text.rfind("\n", 0, header.start()) + 1
    row = re.compile(r"\n(.*\S)").search(text, header.end())
    if row and _has_row_labels(text[start : header.end()], row[1]):
        cause = "has no name for its first column, which may hold row labels; name it or remove it"
        raise Refusal(text, start, header.end(), cause)


def _has_row_labels(header: str, row: str) -> bool:
    """pandas and R write their row numbers in a first column whose name is empty or left out."""
    if unnamed := re.match(r'(?:"")?([,;\t])', header):
        return row.count(unnamed[1]) == header.count(unnamed[1])
    if re.match(r'"1"[\s,;]+[^"\s]', row) or (header[:2] == "  " and re.match(r"[01] ", row)):
        cell = rf'"[^"]*"|{_TOKEN}'
        return len(re.findall(cell, row)) == len(re.findall(cell, header)) + 1
    return False


def _is_header(line: str) -> bool:
    """It may hold whole numbers among more words, as in "Results for 2024" or "Run 1,Run 2"."""
    tokens = re.findall(_TOKEN, line)
    if not tokens or re.fullmatch(_LIKE_A_NUMBER, tokens[0]) or line.count("[") != line.count("]"):
        return False
    if all(re.fullmatch(f"{_MISSING}|{_LIKE_A_NUMBER}", token) for token in tokens):
        return False
    numbers = [token for token in tokens if re.fullmatch(_NUMBER, token)]
    if not numbers:
        return not (is_list(line) and re.search(r"\d|\.inf|\.nan", line))
    if is_list(line) or "[" in line or not all(map(str.isdecimal, numbers)):
        return False
    cells = [cell.strip(" \"'") for cell in re.split(r"[,;\t]", line)]
    return not {*cells} & {*numbers} and len(tokens) + (len(cells) > 1) > 2 * len(numbers)


def _blanked(match: re.Match[str]) -> str:
    return "\n".join(_BLANK * len(line) for line in match[0].split("\n"))
