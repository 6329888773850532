"""clsoftmax on one device, and the copy that it is measured against."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

import clsoftmax as cs

from .measure import Run


def softmax_and_copy(device: cs.Device, x: Any) -> tuple[Run, Run]:
    """Both write to preallocated memory. A CPU works on the NumPy arrays themselves."""
    out, spare = np.full_like(x, np.nan), np.empty_like(x)
    if device.kind != "cpu":
        x, out, spare = (cs.to_device(array, device) for array in (x, out, x))

    def wait() -> None:
        cs.synchronize(device)

    def softmax() -> None:
        cs.softmax(x, 1, out=out, device=device)

    def copy() -> None:
        _COPIES["host" if device.kind == "cpu" else device.backend](spare, x)

    return Run(softmax, wait, lambda rows: cs.to_numpy(out)[rows]), Run(copy, wait)


def _copy_on_host(destination: Any, source: Any) -> None:
    cores = os.cpu_count() or 1
    pieces = (np.array_split(a.reshape(-1).view(np.uint8), cores) for a in (destination, source))
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(np.copyto, *pieces))


def _copy_on_opencl(destination: Any, source: Any) -> None:
    import pyopencl

    pyopencl.enqueue_copy(source.queue, destination.data, source.data)


def _copy_on_cuda(destination: Any, source: Any) -> None:
    queue = source._queue
    with queue.context.current():
        destination._view.memory.handle.copy_from(source._view.memory.handle, stream=queue._stream)


_COPIES = {"host": _copy_on_host, "opencl": _copy_on_opencl, "cuda": _copy_on_cuda}
