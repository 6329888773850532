"""Shares work between the calling thread and a few helpers.

Ctrl-C can leave the locks of `concurrent.futures` held for good, since Python code takes them. So
the caller touches only queues and locks that are written in C.
"""

import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from queue import SimpleQueue
from typing import TypeVar

THREADS = min(os.cpu_count() or 1, 8)

_Item = TypeVar("_Item")


def for_each(function: Callable[[_Item], None], items: list[_Item]) -> None:
    """Raises the first failure. No item is still at work when it returns or raises."""
    pending = deque(items)
    failures: list[BaseException] = []

    def work() -> None:
        while True:
            try:
                item = pending.popleft()
            except IndexError:
                return
            function(item)

    def help_out(busy: threading.Lock) -> None:
        with busy:
            try:
                work()
            except BaseException as failure:
                failures.append(failure)
                pending.clear()

    def wait_for_helpers() -> None:
        for busy in helpers:
            with busy:  # One that starts later finds nothing to do.
                pass

    helpers = [threading.Lock() for _ in range(min(THREADS, len(items)) - 1)]
    try:
        for busy in helpers:
            _tasks().put(partial(copy_context().run, help_out, busy))  # For `record`.
        work()
        wait_for_helpers()  # Here too, so that an interrupted wait is taken up again below.
        if failures:
            raise failures[0]
    finally:
        pending.clear()
        wait_for_helpers()
        failures.clear()  # Their frames refer to this list, and would keep the items alive.


@cache
def _tasks() -> SimpleQueue[Callable[[], None]]:
    """The helpers are kept, because starting them can take longer than the work does."""
    tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            tasks.get()()

    with suppress(RuntimeError):  # None can start once Python is exiting, and none is needed.
        for _ in range(THREADS - 1):
            threading.Thread(target=serve, name="clsoftmax", daemon=True).start()
    return tasks
