"""Runs a generator in a child process, since a driver may abort its process, or hang."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ... import DeviceError

PATIENCE = 40  # In seconds, for each item.
HUNG = f"the driver hung: it gave no answer in {PATIENCE} seconds"

_Item = TypeVar("_Item")
_log = logging.getLogger("clsoftmax")


class Crash(DeviceError):
    """The child was aborted, or hung."""


def in_a_child(work: Callable[[], Iterator[_Item]], **environment: str) -> Iterator[_Item]:
    """What `work` yields and raises there."""
    spawn = multiprocessing.get_context("spawn")
    inbox, outbox = spawn.Pipe(duplex=False)
    child = spawn.Process(target=_serve, args=(work, environment, _log.level, outbox))
    child.start()
    try:
        outbox.close()
        while inbox.poll(PATIENCE):
            item = inbox.recv()
            if isinstance(item, StopIteration):
                return
            if isinstance(item, Exception):
                raise item
            yield item
        raise Crash(HUNG)
    except EOFError:
        child.join(PATIENCE)
        raise Crash(f"the driver aborted the process, with {_ending(child.exitcode)}") from None
    finally:
        child.kill()
        child.join(1)  # One that is stuck in the kernel cannot be waited for.
        inbox.close()


def _serve(
    work: Callable[[], Iterator[Any]], environment: dict[str, str], level: int, outbox: Any
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process.
    os.environ.update(environment)
    logging.basicConfig(format="%(message)s")
    _log.setLevel(level)
    try:
        for item in work():
            outbox.send(item)
        outbox.send(StopIteration())
    except Exception as error:
        outbox.send(DeviceError(str(error) or repr(error)))


def _ending(status: int | None) -> str:
    signals = {-each.value: each.name for each in signal.Signals}
    return signals.get(status or 0, f"exit status {status}")
