"""Chooses how a call's host arrays get through its device: all at once, or in batches."""

from functools import partial

from .._backends.base import Queue
from .._backends.forks import claim_drivers
from .._core.call import Call
from .._core.errors import OutOfMemoryError
from .._core.overlap import clashes
from . import numpy, pipeline
from .batches import in_whole_rows, size_of
from .numpy import lookups
from .spans import run_in_spans, spans_of
from .staging import bytes_copied, narrowed_for, run_whole
from .streaming import stream

WORKING_BYTES = 256 * 2**20  # The most that is copied on the host at a time.
NUMPY_BATCH_BYTES = 16 * 2**20  # Its tables of float64 take several times as much.
_MEMORY_SHARE = 1 / 2  # Of a device's, which other programs use too.


def run_on(queue: Queue | None, call: Call) -> None:
    """None stands for NumPy."""
    if call.operation.looks_up:
        lookups.run(call)
        return
    if queue is None and size_of(call) <= NUMPY_BATCH_BYTES:
        numpy.run(call)  # It reads everything before it writes.
        return
    # An output that overlaps an input in part is written by way of a copy.
    outputs = [
        out.copied() if any(clashes(out, view) for view in call.inputs) else out
        for out in call.outputs
    ]
    if queue is None:
        _run_on_numpy(call._replace(outputs=outputs))
    else:
        claim_drivers()
        inputs = [narrowed_for(queue, view) for view in call.inputs]
        _run_on_device(queue, call._replace(inputs=inputs, outputs=outputs))
    for out, written in zip(call.outputs, outputs, strict=True):
        if written is not out:
            out.data[...] = written.data


def _run_on_numpy(call: Call) -> None:
    if numpy.has_shortcut(call) and size_of(call) <= WORKING_BYTES:  # It makes only one copy.
        _run_all(None, in_whole_rows(call, NUMPY_BATCH_BYTES, size_of(call)) or [call])
    else:
        stream(call, NUMPY_BATCH_BYTES, partial(_run_all, None))


def _run_on_device(queue: Queue, call: Call) -> None:
    if spans := spans_of(queue, call):
        run_in_spans(queue, call, spans)
    elif not _has_pipeline(queue):
        if _goes_whole(queue, call):
            run_whole(queue, call)
        else:
            stream(call, min(_room(queue), WORKING_BYTES), partial(_run_all, queue))
    elif (batches := pipeline.cut_into_batches(call)) and pipeline.fits_staging(batches[0]):
        pipeline.run_batches(queue.context, batches)
    elif not (_goes_whole(queue, call) and _ran_whole(queue, call)):
        stream(call, pipeline.BATCH_BYTES, partial(_run_all, queue))


def _ran_whole(queue: Queue, call: Call) -> bool:
    """A GPU that has too little memory free says so before the host's arrays are written."""
    try:
        run_whole(queue, call)
    except OutOfMemoryError:
        return False
    return True


def _run_all(queue: Queue | None, batches: list[Call]) -> None:
    if queue and _has_pipeline(queue) and all(map(pipeline.fits_staging, batches)):
        pipeline.run_batches(queue.context, batches)
        return
    for batch in batches:
        run_whole(queue, batch) if queue else numpy.run(batch)


def _has_pipeline(queue: Queue) -> bool:
    """A device in the host's memory works on arrays where they lie. A named queue takes it all."""
    target = queue.context.target
    in_place = target.cpu or target.unified_memory
    return not (in_place or queue.is_callers) and _room(queue) >= 2 * pipeline.BATCH_BYTES


def _room(queue: Queue) -> int:
    limits = queue.context.adapter.limits
    return min(limits.max_buffer, int(limits.memory * _MEMORY_SHARE))


def _goes_whole(queue: Queue, call: Call) -> bool:
    limits, sizes = queue.context.adapter.limits, [view.data.nbytes for view in call.views]
    if max(sizes) > limits.max_buffer or sum(sizes) > limits.memory * _MEMORY_SHARE:
        return False
    return sum(sizes) <= WORKING_BYTES or bytes_copied(call) <= WORKING_BYTES
