"""Takes host arrays through a device with memory of its own, a piece at a time.

Several threads each copy a piece into pinned memory, upload it, run it, download it and copy it
out. So those stages overlap, and the slowest, the host's copying, is spread over its cores.
"""

from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ._arrays.host import HostView
from ._backends.base import Bytes, Context, DeviceView, Memory, Queue
from ._call import Call
from ._errors import OutOfMemoryError
from ._pieces import in_whole_rows, size_of
from ._workers import THREADS, for_each

PIECE_BYTES = 16 * 2**20  # Of all of a piece's arrays together.
_LEAST_PIECE_BYTES = 4 * 2**20
_TABLE_BYTES = 2**20  # Room for class weights or offsets beside a piece.
_ALIGNMENT = 256
_PADDING = 16 * _ALIGNMENT  # Enough to align more arrays than any call has.

Runner = Callable[[Queue, Call], None]


class _Stage(NamedTuple):
    """What one thread needs. Pinning memory is slow, so the context keeps the idle ones."""

    queue: Queue
    pinned: Bytes
    memory: Memory


def cut_into_pieces(call: Call) -> list[Call] | None:
    """Of whole rows, and enough for every thread."""
    size = min(max(size_of(call) // THREADS, _LEAST_PIECE_BYTES), PIECE_BYTES)
    return in_whole_rows(call, size, most=PIECE_BYTES)


def fits_a_stage(piece: Call) -> bool:
    views = [*piece.views, piece.offsets] if piece.offsets else piece.views
    return sum(view.data.nbytes for view in views) <= PIECE_BYTES + _TABLE_BYTES


def run_pieces(context: Context, pieces: list[Call], run: Runner) -> None:
    """`run` is given each piece on the device."""
    set_aside: list[Call] = []  # Memory may have room for fewer stages than there are threads.

    def through(stage: _Stage, piece: Call) -> None:
        _run_piece(stage, piece, run)
        context.idle_stages.append(stage)  # After a failure it may still be in use.

    def run_or_set_aside(piece: Call) -> None:
        try:
            stage = None if set_aside else _take_stage(context)
        except OutOfMemoryError:
            stage = None
        if stage:
            through(stage, piece)
        else:
            set_aside.append(piece)

    for_each(run_or_set_aside, pieces)
    for piece in set_aside:
        through(_take_stage(context), piece)


def _take_stage(context: Context) -> _Stage:
    try:
        stage: _Stage = context.idle_stages.pop()
    except IndexError:
        stage = _new_stage(context)
    return stage


def _new_stage(context: Context) -> _Stage:
    queue, size = context.new_queue(), PIECE_BYTES + _TABLE_BYTES + _PADDING
    return _Stage(queue, queue.pinned(size), queue.allocate(size))


def _run_piece(stage: _Stage, piece: Call, run: Runner) -> None:
    views, first_output = piece.views, len(piece.inputs)
    starts = [0, *accumulate(view.data.nbytes + -view.data.nbytes % _ALIGNMENT for view in views)]
    copies = [_like(view, stage.pinned, start) for view, start in zip(views, starts, strict=False)]

    read = len(views) if piece.accumulate else first_output
    for copy, view in zip(copies[:read], views, strict=False):
        copy[...] = view.data
    stage.queue.write(stage.memory, stage.pinned[: starts[read]])

    placed = [
        DeviceView.like(copy, view.dtype, stage.queue, stage.memory, start)
        for copy, view, start in zip(copies, views, starts, strict=False)
    ]
    run(stage.queue, piece.with_views(placed))

    begin = starts[first_output]
    stage.queue.download(placed[first_output], begin, stage.pinned[begin : starts[-1]])
    for copy, view in zip(copies[first_output:], piece.outputs, strict=True):
        view.data[...] = copy


def _like(view: HostView, memory: Bytes, start: int) -> Any:
    """An array in `memory` without gaps, whose axes are in the view's order."""
    order = sorted(range(len(view.shape)), key=lambda axis: -abs(view.data.strides[axis]))
    array = np.ndarray([view.shape[axis] for axis in order], view.dtype.storage, memory, start)
    return array.transpose(sorted(range(len(order)), key=order.__getitem__))
