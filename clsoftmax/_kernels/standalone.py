"""Renders an activation as OpenCL C for a user's own program, from the kernels' templates."""

import re
from functools import partial
from typing import Any

from .._backends.base import Target
from .._core.dtypes import DType
from .render import literal, render_template

# The user's device is not known, so this one has every weakness that a formula allows for.
_ANY_DEVICE = Target("opencl", False, 1, 0, 1, float64=False, flushes=True, fma=False)

# A macro, a type, or a function on one line or with its braces at the start of theirs.
_DEFINITION = re.compile(
    r"^(?:#define (\w+).*|typedef .* (\w+);|(?:FUNCTION )?\w+ (\w+)\(.*(?:\n\{(?s:.*?)\n\})?)", re.M
)
_COMMENT, _WORD = re.compile(r"\s*//.*"), re.compile(r"\w+")
_KEYWORD = re.compile(
    r"(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?"
    r"|(__)?(global|local|constant|private|generic|kernel|read_only|write_only|read_write)"
    r"|auto|bool|break|case|const|continue|default|do|else|enum|extern|false|for|goto|if|inline"
    r"|register|restrict|return|signed|sizeof|static|struct|switch|true|typedef|union|unsigned"
    r"|void|volatile|while"
)


def standalone_source(activation: Any, values: tuple[float, ...], real: DType, name: str) -> str:
    """Defines `name` and `name_slope`. Whatever else they need gets a prefix made from `name`."""
    _check_name(name)
    text = render_template(
        "/standalone.cl",
        activation=activation,
        values=values,
        target=_ANY_DEVICE,
        scalar=real.c_name,
        vector="",
        literal=partial(literal, real),
        **dict.fromkeys(["rounds_to_16_bits", "coarse_exp", "coarse_activation"], False),
    )
    exported = {"exported_value": name, "exported_slope": f"{name}_slope"}
    needed = _needed_by({*exported}, _COMMENT.sub("", text))
    names = {own: f"clsoftmax_{name}_{own}" for own in needed} | exported
    renamed = _WORD.sub(lambda word: names.get(word[0], word[0]), "\n".join(needed.values()))
    extension = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" * (real.c_name == "double")
    return f"{extension}{renamed}\n"


def _needed_by(used: set[str], text: str) -> dict[str, str]:
    """The definitions of these names and of all that they use, each before its first use."""
    needed = []
    for definition in reversed([*_DEFINITION.finditer(text)]):
        if (name := "".join(definition.groups(""))) in used:
            needed.append((name, definition[0]))
            used.update(_WORD.findall(definition[0]))
    return dict(reversed(needed))


def _check_name(name: Any) -> None:
    if not isinstance(name, str):
        raise TypeError(f"name must be a string, not {name!r:.80}")
    if not (name.isascii() and name.isidentifier()) or _KEYWORD.fullmatch(name):
        raise ValueError(
            f"name={name!r:.80} must be an identifier of OpenCL C: ASCII letters, digits and "
            "underscores, with no digit first, and no keyword"
        )
