"""The command's flags."""

import re
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from .. import __version__

_EXAMPLES = """examples:
  softmax 1 2 3
  echo "1 2 3" | softmax --device=0 -v
  softmax --list-devices
  softmax --check"""

_NEGATIVE_NUMBER = re.compile(r"-([0-9.]|inf|nan)", re.IGNORECASE)


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="softmax",
        description="Print the softmax of some numbers, computed with OpenCL, CUDA or NumPy.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,  # A later flag could make an abbreviation ambiguous.
    )
    parser.add_argument(
        "numbers", nargs="*", metavar="NUMBER", help="read from standard input if none are given"
    )
    parser.add_argument("--version", action="version", version=f"clsoftmax {__version__}")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show the device, plan and timings on stderr"
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--device",
        type=str.strip,
        metavar="N",
        help="an index from --list-devices, opencl:N, cuda:N, cpu or numpy "
        "(default: $CLSOFTMAX_DEVICE, else chosen by the input's size)",
    )
    where.add_argument(
        "-c", "--cpu", dest="device", action="store_const", const="cpu", help="--device=cpu"
    )
    parser.add_argument("--list-devices", action="store_true", help="list the devices and exit")
    parser.add_argument(
        "--check", action="store_true", help="test each device, and say how to mend the set-up"
    )
    return parser


def parse(parser: ArgumentParser, words: list[str]) -> Namespace:
    # argparse would take -1e-3 and -inf for flags, but not after a space.
    return parser.parse_intermixed_args(
        [f" {word}" if _NEGATIVE_NUMBER.match(word) else word for word in words]
    )
