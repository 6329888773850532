"""A progress bar on stderr, for long work on a terminal."""

import os
import sys
import threading
import time

STEP_VALUES = 2**25  # Long work takes this many at a time, and shows its progress between.

_PATIENCE, _INTERVAL = 2.0, 0.2  # In seconds.
_WIDTH = 30


class Progress:
    """A thread draws it, so that its clock runs on through a step that cannot be divided."""

    def __init__(self, wanted: bool) -> None:
        self._state: tuple[str, float] | None = None
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)
        if wanted and os.isatty(2):
            self._thread.start()

    def show(self, step: str, share: float) -> None:
        self._state = step, share

    def close(self) -> None:
        self._ended.set()
        if self._thread.is_alive():
            self._thread.join()

    def _draw(self) -> None:
        start, line = time.monotonic(), ""
        while not self._ended.wait(_INTERVAL):
            if self._state is None:  # Someone may be typing, or a pipe be slow.
                start = time.monotonic()
            elif (seconds := time.monotonic() - start) >= _PATIENCE:
                step, share = self._state
                line = (
                    f"{step:10} [{'#' * int(share * _WIDTH):{_WIDTH}}] {share:4.0%} {seconds:.0f} s"
                )
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
