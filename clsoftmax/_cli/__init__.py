"""The `softmax` command."""

import gc
import logging
import signal
import sys
import time
import warnings
from argparse import Namespace
from contextlib import closing, redirect_stdout
from functools import partial
from typing import IO

from .. import DeviceError, devices
from .._core.errors import BuildError, first_line
from .arguments import parse
from .computing import REDUCING, compute
from .converting import convert
from .formats import DELIMITERS
from .listing import devices_as_json, format_devices
from .printing import write_text
from .progress import Progress
from .reading import read_arguments, read_file
from .storage import npy_array, output_file, scratch_array

_log = logging.getLogger("clsoftmax")

_DONE, _FAILED, _BAD_INPUT, _INTERRUPTED = 0, 1, 2, 130


def main() -> int:
    gc.freeze()  # Looking through the modules for garbage would take a tenth of a small run.
    options = parse(sys.argv[1:])
    logging.basicConfig(format="%(message)s")
    _log.setLevel(logging.DEBUG if options.verbose else logging.WARNING)
    warnings.showwarning = lambda message, *_, **__: _log.warning("softmax: %s", message)
    if options.output:  # Its draft must be removed.
        for ending in signal.Signals:
            if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) != signal.SIG_IGN:
                signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        return _DONE if _run(options) else _FAILED
    except BrokenPipeError:
        return _FAILED
    except (ValueError, DeviceError, OSError, MemoryError) as error:
        _log.error("softmax: %s", _message(error, options.verbose))
        return _BAD_INPUT if isinstance(error, ValueError) else _FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED


def _run(options: Namespace) -> bool:
    if options.check or options.report:
        from .check import check  # Other runs need not import it.

        with open(1, "w", buffering=1, closefd=False) as report, redirect_stdout(report):
            return check(options.device, in_full=options.report)
    with output_file(options.output) as file:
        if options.list_devices:
            listing = (devices_as_json if options.json else format_devices)(devices())
            file.write(f"{listing}\n".encode())
        else:
            with closing(Progress(wanted=not options.verbose)) as progress:
                _transform(options, file, progress)
    return True


def _transform(options: Namespace, file: IO[bytes], progress: Progress) -> None:
    """Nothing is printed until all has been read and computed."""
    start = time.perf_counter()
    if options.numbers:
        table, from_text = read_arguments(options, progress), True
    else:
        table, from_text = read_file(options, progress)
    read = time.perf_counter()

    table = convert(table, from_text, options, progress)
    size, dtype, as_npy = table.values.size, table.values.dtype, options.format == "npy"
    if as_npy and table.lengths is not None and options.op not in REDUCING:
        raise ValueError("the rows differ in length, which a .npy file cannot hold")
    if as_npy and not file.readable():  # A memory map needs that.
        raise ValueError(f"{options.output} is not a regular file, which a .npy must be")
    allocate = partial(npy_array, file) if as_npy else scratch_array
    table = compute(table, options, keepdims=not as_npy, allocate=allocate, progress=progress)
    computed = time.perf_counter()
    if file.isatty():
        progress.close()
    if not as_npy:
        write_text(table, DELIMITERS[options.format], options.precision, file, progress)
    times = [1e3 * t for t in (read - start, computed - read, time.perf_counter() - computed)]
    message = "time: %.1f ms to read, %.1f to compute and %.1f to write, for %d %s values"
    _log.debug(message, *times, size, dtype)


def _message(error: Exception, verbose: bool) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory; a .npy file is read in pieces, and text is not"
    return first_line(error) if isinstance(error, BuildError) and not verbose else str(error)
