"""The command's flags."""

import re
import sys
from argparse import (
    SUPPRESS,
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
    RawDescriptionHelpFormatter,
)
from importlib import import_module
from typing import Any, NoReturn

import numpy as np

from .. import ACTIVATIONS, __version__
from .formats import DELIMITERS, format_named

_EXAMPLES = "examples:  softmax 1 2 3    softmax --rows -i logits.csv -o probabilities.csv"

_NEGATIVE_NUMBER = re.compile(r"-([0-9.]|inf|nan)", re.IGNORECASE)
_MARK = "\0"  # No argument can hold it.
_MOST_DECIMALS = 1074  # No float64 has more.

_ROW_OPERATIONS = {
    "softmax": ("temperature", "groups", "axis"),
    "log_softmax": ("temperature", "groups", "axis"),
    "logsumexp": ("temperature", "axis"),
    "entropy": ("temperature", "axis"),
    "normalize": ("axis",),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n{self.format_usage()}")


def parse(words: list[str]) -> Namespace:
    parser = _make_parser()
    # argparse would take -1e-3 and -inf for flags.
    marked = [_MARK + word if _NEGATIVE_NUMBER.match(word) else word for word in words]
    options = parser.parse_intermixed_args(marked)
    if conflict := _conflict_in(options, parser):
        parser.error(conflict)
    options.format = options.format or format_named(options.output)
    options.as_table = options.format in ("csv", "tsv")
    options.rows = bool(options.rows or options.header or options.columns)
    if options.precision is None and options.output not in (None, "", "/dev/stdout", "/dev/fd/1"):
        options.precision = "full"
    return options


def _make_parser() -> ArgumentParser:
    parser = _Parser(
        prog="softmax",
        usage="softmax [--help] [--version] [options] [NUMBER ...]",
        description="Prints the softmax of the numbers in the arguments, a file or stdin.",
        epilog=_EXAMPLES,
        formatter_class=lambda prog: RawDescriptionHelpFormatter(
            prog, max_help_position=26, width=80
        ),
        allow_abbrev=False,  # A later flag could make an abbreviation ambiguous.
        add_help=False,
    )
    add, where = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("numbers", nargs="*", type=_text, help=SUPPRESS)
    add("-i", "--input", type=_path, metavar="F", help="a text or .npy file")
    add(
        "-o",
        "--output",
        type=_path,
        metavar="F",
        help="text, or .npy, .csv or .tsv if it is named so",
    )
    add("--format", choices=DELIMITERS, metavar="F", help="text, or the whole table as csv or tsv")
    add("--rows", action="store_true", help="each line is a vector of its own")
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--columns", type=_columns, metavar="LIST", help="to compute on, such as cat,dog or 2-5")
    operations = "log_softmax, logsumexp, entropy, normalize, relu, ..."
    add("--op", type=_operation, default="softmax", metavar="NAME", help=operations)
    add("-t", "--temperature", type=_real, metavar="T", default=1.0, help="divides the numbers")
    add("--groups", type=_integer, metavar="G", default=1, help="equal parts, each with a softmax")
    add("--axis", type=_axis, metavar="A", default=-1, help="-1 (the default), 0, 1,2 or all")
    add("--dtype", type=_dtype, metavar="D", help="float16, bfloat16, float32 or float64")
    add("-p", "--precision", type=_precision, metavar="N", help="decimals, or full, as in a file")
    where("--device", type=_device, metavar="N", help="an index, gpu, cpu, numpy or part of a name")
    where("-c", "--cpu", dest="device", action="store_const", const="cpu", help="--device=cpu")
    add("--list-devices", action="store_true", help="as a table, or with --json for scripts")
    add("--json", action="store_true", help=SUPPRESS)
    add("--check", action="store_true", help="test and diagnose each device; --report adds speeds")
    add("--report", action="store_true", help=SUPPRESS)
    add("-v", "--verbose", action="store_true", help="the device, plan and timings, on stderr")
    add("--version", action="version", version=f"clsoftmax {__version__}", help=SUPPRESS)
    add("-h", "--help", action="help", help=SUPPRESS)
    return parser


def _conflict_in(options: Namespace, parser: ArgumentParser) -> str | None:
    """What would otherwise be ignored in silence, or wait for input unasked."""
    files = options.input is not None or options.output is not None
    if options.json and not options.list_devices:
        return "--json goes with --list-devices"
    test = "--report" if options.report else "--check" if options.check else None
    if test and (options.numbers or files or options.list_devices):
        return f"{test} takes no numbers or files, and lists the devices itself"
    if options.list_devices and files:
        return "--list-devices takes no files"
    if options.numbers and options.input is not None:
        return "give numbers as arguments or with --input, not both"
    needs_stdin = not (options.numbers or options.list_devices or test)
    if needs_stdin and options.input is None and (not sys.stdin or sys.stdin.isatty()):
        return "give numbers as arguments, with --input or on standard input"
    if (named := format_named(options.output)) not in (*DELIMITERS, "npy"):
        return f"{options.output} would be taken for {named}; write text, .csv, .tsv or .npy"
    if named == "npy" and options.format:
        return "a .npy file takes no --format"
    if named == "npy" and options.dtype is not None and options.dtype.name == "bfloat16":
        return "a .npy file cannot hold bfloat16"
    for name in _ROW_OPERATIONS["softmax"]:
        given = getattr(options, name) != parser.get_default(name)
        if given and name not in _ROW_OPERATIONS.get(options.op, ()):
            return f"--op {options.op} takes no --{name}"
    return None


def _text(word: str) -> str:
    return word.removeprefix(_MARK)


def _device(word: str) -> str:
    return _text(word).strip()


def _path(word: str) -> str:
    """The empty name stands for a standard stream, which users write as a dash."""
    if not word:
        raise ArgumentTypeError("the file's name is empty")
    return "" if word == "-" else _text(word)


def _columns(word: str) -> str:
    if not word.strip():
        raise ArgumentTypeError("the list is empty")
    return " ".join(_text(word).splitlines())


def _real(word: str) -> float:
    try:
        return float(_text(word))
    except ValueError:
        raise ArgumentTypeError(f"{_text(word)!r} is not a number") from None


def _integer(word: str) -> int:
    if not re.fullmatch(r"\s*[-+]?[0-9]+\s*", _text(word)):
        raise ArgumentTypeError(f"{_text(word)!r} is not a whole number")
    return int(_text(word))


def _axis(word: str) -> int | tuple[int, ...] | None:
    if word.lower() in ("all", "none"):
        return None
    return tuple(map(_integer, word.split(","))) if "," in word else _integer(word)


def _precision(word: str) -> int | str:
    if word.lower() == "full":
        return "full"
    if not (word.isdecimal() and int(word) <= _MOST_DECIMALS):
        raise ArgumentTypeError(f"{_text(word)!r} is not full, nor from 0 to {_MOST_DECIMALS}")
    return int(word)


def _operation(word: str) -> str:
    names = *_ROW_OPERATIONS, *ACTIVATIONS
    if (name := word.lower().replace("-", "_")) not in names:
        raise ArgumentTypeError(f"{_text(word)!r} is none of {', '.join(names)}")
    return name


def _dtype(word: str) -> np.dtype[Any]:
    if word not in ("float16", "bfloat16", "float32", "float64"):
        raise ArgumentTypeError(f"{_text(word)!r} is not float16, bfloat16, float32 or float64")
    if word == "bfloat16":
        try:
            import_module("ml_dtypes")
        except ImportError:
            raise ArgumentTypeError("bfloat16 needs a package: pip install ml_dtypes") from None
    return np.dtype(word)
