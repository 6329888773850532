"""Chooses how a call's arrays get through its device: as they lie, all at once, or in pieces."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import combinations, starmap
from typing import Any

import numpy as np

from . import _pipeline
from ._arrays.overlap import clashes
from ._backends import numpy as numpy_backend
from ._backends.base import DeviceView, Queue
from ._backends.forks import claim_drivers
from ._call import Call
from ._errors import OutOfMemoryError
from ._pieces import in_whole_rows, size_of
from ._staging import bytes_copied, narrowed_for, run_placed, run_whole, runner_in_place
from ._streaming import stream

WORKING_BYTES = 256 * 2**20  # The most that is copied on the host at a time.
NUMPY_PIECE_BYTES = 16 * 2**20  # Its tables of float64 take several times as much.
_MEMORY_SHARE = 1 / 2  # Of a device's, which other programs use too.


def run_on(queue: Queue | None, call: Call) -> None:
    """None stands for NumPy."""
    if queue is None:
        _run_on_numpy(call)
        return
    claim_drivers()
    if isinstance(call.outputs[0], DeviceView):
        run_placed(queue, call)
        return
    with _apart(call._replace(inputs=[narrowed_for(queue, view) for view in call.inputs])) as call:
        _run_from_host(queue, call)


def runner_for(queue: Queue | None, model: Call) -> Callable[[Call], None]:
    """Runs calls on host arrays of the same form as the model's. On a CPU they need no new plan."""
    if queue is None:
        return numpy_backend.run if is_one_piece(model) else _run_on_numpy
    as_they_are = all(
        view.data.size and view.as_bytes() is not None and narrowed_for(queue, view) is view
        for view in model.views
    )
    if not (queue.context.target.cpu and as_they_are and _goes_whole(queue, model)):
        return partial(run_on, queue)
    run_in_place = runner_in_place(queue, model)

    def run(call: Call) -> None:
        data: list[Any] = [view.as_bytes() for view in call.views]
        pairs = combinations(data, 2)
        if any(each is None for each in data) or any(starmap(np.may_share_memory, pairs)):
            run_on(queue, call)
        else:
            run_in_place(data)

    return run


@contextmanager
def _apart(call: Call) -> Iterator[Call]:
    """An output that overlaps an input in part is written by way of a copy."""
    outputs = [
        out.copied() if any(clashes(out, view) for view in call.inputs) else out
        for out in call.outputs
    ]
    yield call._replace(outputs=outputs)
    for out, written in zip(call.outputs, outputs, strict=True):
        if written is not out:
            out.data[...] = written.data


def is_one_piece(call: Call) -> bool:
    """For NumPy."""
    return size_of(call) <= NUMPY_PIECE_BYTES


def _run_on_numpy(call: Call) -> None:
    if is_one_piece(call):
        numpy_backend.run(call)
        return
    fits = numpy_backend.is_plain(call) and size_of(call) <= WORKING_BYTES
    with _apart(call) as call:
        if not fits and numpy_backend.takes_rows_in_parts(call):
            stream(call, NUMPY_PIECE_BYTES, _run_all_on_numpy)
        else:
            _run_all_on_numpy(in_whole_rows(call, NUMPY_PIECE_BYTES, size_of(call)) or [call])


def _run_all_on_numpy(pieces: list[Call]) -> None:
    for piece in pieces:
        numpy_backend.run(piece)


def _run_from_host(queue: Queue, call: Call) -> None:
    if not _has_pipeline(queue):
        if _goes_whole(queue, call):
            run_whole(queue, call)
        else:
            stream(call, min(_room(queue), WORKING_BYTES), partial(_run_all, queue))
    elif (pieces := _pipeline.cut_into_pieces(call)) and _pipeline.fits_a_stage(pieces[0]):
        _pipeline.run_pieces(queue.context, pieces, run_placed)
    elif not (_goes_whole(queue, call) and _ran_whole(queue, call)):
        stream(call, _pipeline.PIECE_BYTES, partial(_run_all, queue))


def _ran_whole(queue: Queue, call: Call) -> bool:
    """A GPU that has too little memory free says so before the host's arrays are written."""
    try:
        run_whole(queue, call)
    except OutOfMemoryError:
        return False
    return True


def _run_all(queue: Queue, pieces: list[Call]) -> None:
    if _has_pipeline(queue) and all(map(_pipeline.fits_a_stage, pieces)):
        _pipeline.run_pieces(queue.context, pieces, run_placed)
    else:
        for piece in pieces:
            run_whole(queue, piece)


def _has_pipeline(queue: Queue) -> bool:
    """A device in the host's memory works on the arrays where they lie."""
    target = queue.context.target
    return not (target.cpu or target.unified_memory) and _room(queue) >= 2 * _pipeline.PIECE_BYTES


def _room(queue: Queue) -> int:
    limits = queue.context.adapter.limits
    return min(limits.max_buffer, int(limits.memory * _MEMORY_SHARE))


def _goes_whole(queue: Queue, call: Call) -> bool:
    limits = queue.context.adapter.limits
    views = [*call.views, call.offsets] if call.offsets else call.views
    sizes = [view.data.nbytes for view in views]
    if max(sizes) > limits.max_buffer or sum(sizes) > limits.memory * _MEMORY_SHARE:
        return False
    return sum(sizes) <= WORKING_BYTES or bytes_copied(call) <= WORKING_BYTES
