"""Takes host arrays through a device with memory of its own, a batch at a time.

Several threads each copy a batch into pinned memory, upload it, run it, download it and copy it
out. So those steps overlap, and the slowest, the host's copying, is spread over its cores.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .._backends.base import Context, Queue
from .._core.call import Call
from .._core.errors import OutOfMemoryError
from .._core.views import Bytes, DeviceView, HostView, Memory
from .batches import in_whole_rows, size_of
from .staging import launch
from .workers import THREADS, for_each

BATCH_BYTES = 16 * 2**20  # Of all of a batch's arrays together.
_LEAST_BATCH_BYTES = 4 * 2**20
_TABLE_BYTES = 2**20  # Room for class weights or offsets beside a batch.
_ALIGNMENT = 256
_PADDING = 16 * _ALIGNMENT  # Enough to align more arrays than any call has.


class _Staging(NamedTuple):
    """What one thread needs. Pinning memory is slow, so the context keeps the idle ones."""

    queue: Queue
    pinned: Bytes
    memory: Memory


def cut_into_batches(call: Call) -> list[Call] | None:
    """Of whole rows, and enough for every thread."""
    size = min(max(size_of(call) // THREADS, _LEAST_BATCH_BYTES), BATCH_BYTES)
    return in_whole_rows(call, size, most=BATCH_BYTES)


def fits_staging(batch: Call) -> bool:
    return sum(view.data.nbytes for view in batch.views) <= BATCH_BYTES + _TABLE_BYTES


def run_batches(context: Context, batches: list[Call]) -> None:
    set_aside: list[Call] = []  # Memory may have room for fewer threads' staging than there are.

    def through(staging: _Staging, batch: Call) -> None:
        _run_batch(staging, batch)
        context.idle_staging.append(staging)  # After a failure it may still be in use.

    def run_or_set_aside(batch: Call) -> None:
        try:
            staging = None if set_aside else _take_staging(context)
        except OutOfMemoryError:
            staging = None
        if staging:
            through(staging, batch)
        else:
            set_aside.append(batch)

    for_each(run_or_set_aside, batches)
    for batch in set_aside:
        through(_take_staging(context), batch)


def _take_staging(context: Context) -> _Staging:
    try:
        staging: _Staging = context.idle_staging.pop()
    except IndexError:
        queue, size = context.new_queue(), BATCH_BYTES + _TABLE_BYTES + _PADDING
        staging = _Staging(queue, queue.pinned(size), queue.allocate(size))
    return staging


def _run_batch(staging: _Staging, batch: Call) -> None:
    views, first_output = batch.views, len(batch.inputs)
    starts = [0, *accumulate(view.data.nbytes + -view.data.nbytes % _ALIGNMENT for view in views)]
    copies = [_like(view, staging.pinned, at) for view, at in zip(views, starts, strict=False)]

    read = len(views) if batch.accumulate else first_output
    for copy, view in zip(copies[:read], views, strict=False):
        copy.data[...] = view.data
    staging.queue.write(staging.memory, staging.pinned[: starts[read]])

    placed = [
        DeviceView.like(copy, staging.queue, staging.memory, start)
        for copy, start in zip(copies, starts, strict=False)
    ]
    launch(staging.queue, batch.with_views(placed))

    begin = starts[first_output]
    staging.queue.download(placed[first_output], begin, staging.pinned[begin : starts[-1]])
    for copy, view in zip(copies[first_output:], batch.outputs, strict=True):
        view.data[...] = copy.data


def _like(view: HostView, memory: Bytes, start: int) -> HostView:
    """An array in `memory` without gaps, whose axes are in the view's order."""
    order = sorted(range(len(view.shape)), key=lambda axis: -abs(view.data.strides[axis]))
    array = np.ndarray([view.shape[axis] for axis in order], view.dtype.storage, memory, start)
    return HostView(array.transpose(sorted(range(len(order)), key=order.__getitem__)), view.dtype)
