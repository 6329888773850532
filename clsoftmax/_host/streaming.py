"""Runs a call on host arrays a batch at a time, even if one row is more than a batch."""

from collections.abc import Callable, Iterator
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.call import AffineIndex, Call
from .._core.dtypes import INT64, DType
from .._core.operands import OFFSETS
from .._core.operation import finishing, gathering, unsegmented
from .._core.views import HostView
from .batches import Steps, batches_of, in_whole_rows, size_of, steps_for
from .numpy.rows import Rows

# Runs batches that do not depend on each other.
RunAll = Callable[[list[Call]], None]

_VALUES_PER_CHUNK = 2048
_LEAST_COLUMN_BYTES = 256


def stream(call: Call, size: int, run_all: RunAll) -> None:
    """No output may overlap an input, except element for element."""
    offsets = call.input_named("offsets")
    spare = size - (offsets.data.nbytes if offsets else 0)
    if 2 * spare > size and (batches := in_whole_rows(call, spare, spare)):
        run_all(batches)
    elif call.operation.on_tokens:
        others = [axis for axis in range(len(call.shape)) if axis not in call.axes]
        run_all([batch for _, batch in batches_of(call, steps_for(call, others, size))])
    elif call.operation.has_total:
        _in_partial_totals(call, size, run_all)
    elif offsets:
        for segments in _between_segments(call, size):
            stream(segments, size, run_all)
    else:
        for block in _row_blocks(call, size):
            _in_two_phases(block, size, run_all)


def _in_partial_totals(call: Call, size: int, run_all: RunAll) -> None:
    batches = [*batches_of(call, steps_for(call, range(len(call.shape)), size))]
    total = call.outputs[-1]
    partials = np.empty((len(batches), *total.shape), call.real.storage)
    run_all(
        [
            batch._replace(outputs=[*batch.outputs[:-1], HostView(own, call.real)])
            for (_, batch), own in zip(batches, partials, strict=True)
        ]
    )
    with np.errstate(all="ignore"):
        total.assign(partials.sum(0, np.longdouble))


def _row_blocks(call: Call, size: int) -> Iterator[Call]:
    """So few rows that a batch holds many values of each, and their statistics stay small."""
    others = [axis for axis in range(len(call.shape)) if axis not in call.axes]
    column_bytes = max(size // _VALUES_PER_CHUNK, _LEAST_COLUMN_BYTES)
    return (block for _, block in batches_of(call, steps_for(_column(call), others, column_bytes)))


def _column(call: Call) -> Call:
    for axis in call.axes:
        call = call.sliced(axis, 0, 1)
    return call


def _between_segments(call: Call, size: int) -> Iterator[Call]:
    """Runs of segments that fit in a batch. One that does not is a row like any other."""
    (axis,), at = call.axes, call.operation.inputs.index(OFFSETS)
    offsets = call.inputs[at].data.astype(np.int64, copy=False)
    listed = [i for i, each in enumerate(call.operation.operands) if each.per_segment]
    listed_bytes = sum(call.views[i].sliced(axis, 0, 1).data.nbytes for i in listed)
    most_segments = size // 4 // (offsets.itemsize + listed_bytes)
    most_columns = call.shape[axis] * (size // 2) // max(size_of(call), 1)
    first = 0
    while first < len(offsets) - 1:
        start = int(offsets[first])
        last = int(np.searchsorted(offsets, start + most_columns, "right")) - 1
        last = max(min(last, first + most_segments - 1), first + 1)
        views = call.sliced(axis, start, int(offsets[last])).views
        for i in listed:
            views[i] = call.views[i].sliced(axis, first, last)
        run = call.with_views(views)
        if last > first + 1:
            run.inputs[at] = HostView(offsets[first : last + 1] - start, INT64)
        else:
            del run.inputs[at]
            run = run._replace(operation=unsegmented(call.operation))
        if offsets[last] > start or run.operation.outputs[0].per_row:
            yield run
        first = last


def _in_two_phases(call: Call, size: int, run_all: RunAll) -> None:
    """The first gathers each chunk's statistic, and the second is given the whole row's."""
    operation, shape = call.operation, call.shape
    if operation.bounded and not any(index.name == "skipped" for index in call.affine):
        call = call._replace(affine=(*call.affine, AffineIndex("skipped", 0, (0,) * len(shape))))
    if operation.phase == "finishing":
        _finish(call, steps_for(call, range(len(shape)), size), run_all)
        return
    record = operation.statistic.record(call.real.storage)

    def finished(whole: NDArray[Any]) -> Call:
        inputs = call.inputs + _fields(whole, call.real)
        return call._replace(operation=finishing(operation), inputs=inputs)

    rows = [1 if axis in call.axes else extent for axis, extent in enumerate(shape)]
    steps = steps_for(finished(np.empty(rows, record)), range(len(shape)), size)
    counts = [ceil(n / steps.get(a, n)) if a in call.axes else n for a, n in enumerate(shape)]
    chunks = np.empty(counts, record)

    def gathered(starts: dict[int, int], batch: Call) -> Call:
        own = [slice(None)] * len(shape)
        for axis, start in starts.items():
            first, count = (start // steps[axis], 1) if axis in call.axes else (start, steps[axis])
            own[axis] = slice(first, first + count)
        outputs = _fields(chunks[tuple(own)], call.real)
        return batch._replace(operation=gathering(operation), outputs=outputs, accumulate=False)

    run_all([gathered(*each) for each in batches_of(call, steps)])
    own = call.input_named("temperature")
    temperature = own.values().astype(np.float64) if own else call.temperature
    whole = Rows(operation, temperature).merged(chunks, call.axes)
    if operation.phase == "gathering":  # These rows are chunks themselves.
        for out, field in zip(call.outputs, _fields(whole, call.real), strict=True):
            out.assign(field.data)
    else:
        _finish(finished(whole), steps, run_all)


def _finish(call: Call, steps: Steps, run_all: RunAll) -> None:
    if call.operation.outputs[0].per_row:  # It comes from the statistic alone.
        call = _column(call)
    run_all([batch for _, batch in batches_of(call, steps)])


def _fields(records: NDArray[Any], real: DType) -> list[HostView]:
    return [HostView(records[name], real) for name in records.dtype.names or ()]
