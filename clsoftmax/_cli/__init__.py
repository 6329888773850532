"""The `softmax` command."""

import logging
import os
import sys
import time
import warnings
from argparse import Namespace

from .. import DeviceError, devices, softmax
from .arguments import make_parser, parse
from .printing import format_devices, format_numbers
from .reading import numbers_in_arguments, numbers_in_text

_log = logging.getLogger("clsoftmax")

_DONE, _FAILED, _BAD_INPUT, _INTERRUPTED = 0, 1, 2, 130


def main() -> int:
    parser = make_parser()
    options = parse(parser, sys.argv[1:])
    reads_stdin = not (options.numbers or options.list_devices or options.check)
    if reads_stdin and (not sys.stdin or sys.stdin.isatty()):
        parser.error("give numbers as arguments or on standard input")

    if options.check and (options.numbers or options.list_devices):
        parser.error("--check takes no numbers, and lists the devices itself")

    logging.basicConfig(format="%(message)s")
    _log.setLevel(logging.DEBUG if options.verbose else logging.WARNING)
    warnings.showwarning = lambda message, *_, **__: _log.warning("%s: %s", parser.prog, message)
    try:
        if options.check:
            from .check import check  # Other runs need not import it.

            return _DONE if check(options.device) else _FAILED
        print(_output(options), flush=True)
    except BrokenPipeError:
        # Or Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except (ValueError, DeviceError, OSError) as error:
        _log.error("%s: %s", parser.prog, error)
        return _BAD_INPUT if isinstance(error, ValueError) else _FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
    return _DONE


def _output(options: Namespace) -> str:
    if options.list_devices:
        return format_devices(devices())
    if options.numbers:
        numbers = numbers_in_arguments(options.numbers)
    else:
        numbers = numbers_in_text(sys.stdin.buffer.read())

    start = time.perf_counter()
    result = softmax(numbers, device=options.device)
    elapsed = (time.perf_counter() - start) * 1e3
    _log.debug("time: %.1f ms in all, for %d %s values", elapsed, result.size, result.dtype)
    return format_numbers(result.tolist())
