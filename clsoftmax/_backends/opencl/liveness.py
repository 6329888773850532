"""Tells whether the drivers' own threads are running. A fork leaves them behind."""

import threading
from contextlib import suppress
from pathlib import Path

import pyopencl as cl

_SECONDS_TO_START, _SECONDS_TO_COPY = 30, 2


def drivers_answer() -> bool:
    devices: list[cl.Device] = []
    for platform in cl.get_platforms():
        with suppress(cl.Error):
            devices += platform.get_devices()[:1]  # Its devices share its threads.
    return all(map(_answers, devices))


def _answers(device: cl.Device) -> bool:
    started, ended = threading.Event(), threading.Event()

    def copy_a_word() -> None:
        with suppress(cl.Error):  # A driver that reports its fault will do so again.
            context = cl.Context([device])
            queue, word = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
            started.set()
            cl.enqueue_copy(queue, word, bytes(4))
        started.set()
        ended.set()

    threading.Thread(target=copy_a_word, name="clsoftmax", daemon=True).start()
    started.wait(_SECONDS_TO_START)
    while not ended.wait(_SECONDS_TO_COPY):
        if not _native_threads_are_busy():  # They may be at work on the caller's own kernels.
            return ended.is_set()
    return True


def _native_threads_are_busy() -> bool:
    pythons = {str(thread.native_id) for thread in threading.enumerate()}
    pythons.add(str(threading.get_native_id()))  # A fork may leave the main thread's out of date.
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            if task.name not in pythons and "State:\tR" in (task / "status").read_text():
                return True
    return False
