"""Keeps a kernel from running twice at once, in any of the process's contexts.

One queue cannot just wait for another, which may itself be waiting for the caller. So queues that
are busy at once run a copy each, which a build option makes the driver take for another kernel.
"""

import threading
from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any
from weakref import WeakValueDictionary

import pyopencl as cl

from ..base import Launch
from .events import has_ended
from .kernel import OpenCLKernel


class _Launches:
    """The latest of each copy of one source."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.latest: dict[int, cl.Event] = {}

    def copy_for(self, queue: cl.CommandQueue) -> tuple[int, list[cl.Event]]:
        """Its number, and what to wait for. A queue keeps to one copy while it is busy."""
        busy = {number: event for number, event in self.latest.items() if not has_ended(event)}
        for number, event in busy.items():
            if event.command_queue == queue:
                return number, [event]
        return next(number for number in count() if number not in busy), []


_launches_of: WeakValueDictionary[str, _Launches] = WeakValueDictionary()
_registry_lock = threading.Lock()


class KernelCopies:
    def __init__(self, source: str, build: Callable[[str], OpenCLKernel]) -> None:
        self._copy = cache(lambda number: build(f"-DCOPY_NUMBER={number}"))
        self.source, self.max_group_size = source, self._copy(0).max_group_size
        with _registry_lock:
            self._launches = _launches_of.setdefault(source, _Launches())

    def enqueue(
        self, launch: Launch, queue: cl.CommandQueue, arguments: list[Any], wait_for: Any
    ) -> cl.Event:
        with self._launches.lock:
            number, earlier = self._launches.copy_for(queue)
            event = self._copy(number).enqueue(launch, queue, arguments, wait_for + earlier)
            self._launches.latest[number] = event
        return event
