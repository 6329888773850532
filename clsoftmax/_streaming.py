"""Runs a call on host arrays a piece at a time, even if one row is more than a piece."""

from collections.abc import Callable, Iterator
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays.host import HostView
from ._backends.numpy.rows import Along
from ._call import Call, Ramp
from ._dtypes import FLOAT32, DType, promote
from ._operations import finishing, gathering
from ._pieces import in_whole_rows, pieces_of, size_of, steps_for, with_every_axis
from ._statistics import merged

# Runs pieces that do not depend on each other.
RunAll = Callable[[list[Call]], None]

_VALUES_PER_PART = 2048
_LEAST_BAND_BYTES = 256


def stream(call: Call, size: int, run_all: RunAll) -> None:
    """No output may overlap an input, except element for element."""
    spare = size - (call.offsets.data.nbytes if call.offsets else 0)
    if 2 * spare > size and (pieces := in_whole_rows(call, spare, spare)):
        run_all(pieces)
    elif call.offsets:
        for part in _between_segments(call, size):
            stream(part, size, run_all)
    else:
        for band in _bands(with_every_axis(call), size):
            _in_two_passes(band, size, run_all)


def _bands(call: Call, size: int) -> Iterator[Call]:
    """So few rows that a piece holds many values of each, and their statistics stay small."""
    column = call
    for axis in call.axes:
        column = column.sliced(axis, 0, 1)
    others = [axis for axis in range(len(call.shape)) if axis not in call.axes]
    steps = steps_for(column, others, max(size // _VALUES_PER_PART, _LEAST_BAND_BYTES))
    return (band for _, band in pieces_of(call, steps))


def _between_segments(call: Call, size: int) -> Iterator[Call]:
    """Runs of segments that fit in a piece. One that does not is a row like any other."""
    (axis,), offsets = call.axes, call.offsets.data
    most_segments = size // 4 // offsets.itemsize
    most_columns = call.shape[axis] * (size // 2) // max(size_of(call), 1)
    first = 0
    while (start := int(offsets[first])) < call.shape[axis]:
        last = int(np.searchsorted(offsets, start + most_columns, "right")) - 1
        last = max(min(last, first + most_segments - 1), first + 1)
        own = HostView(offsets[first : last + 1] - start, call.offsets.dtype)
        if offsets[last] > start:
            part = call.sliced(axis, start, int(offsets[last]))
            yield part._replace(offsets=own if last > first + 1 else None)
        first = last


def _in_two_passes(call: Call, size: int, run_all: RunAll) -> None:
    """The first gathers each part's statistic, and the second is given the whole row's."""
    operation, shape = call.operation, call.shape
    if operation.marked and not any(ramp.name == "skipped" for ramp in call.ramps):
        call = call._replace(ramps=(*call.ramps, Ramp("skipped", 0, (0,) * len(shape))))
    real = promote([call.outputs[0].dtype, FLOAT32])
    record = operation.statistic.record(real.storage)

    def finished(whole: NDArray[Any]) -> Call:
        inputs = call.inputs + _fields(whole, real)
        return call._replace(operation=finishing(operation), inputs=inputs)

    rows = [1 if axis in call.axes else extent for axis, extent in enumerate(shape)]
    steps = steps_for(finished(np.empty(rows, record)), range(len(shape)), size)
    counts = [ceil(n / steps.get(a, n)) if a in call.axes else n for a, n in enumerate(shape)]
    parts = np.empty(counts, record)

    def gathered(starts: dict[int, int], piece: Call) -> Call:
        own = [slice(None)] * len(shape)
        for axis, start in starts.items():
            position, reach = (
                (start // steps[axis], 1) if axis in call.axes else (start, steps[axis])
            )
            own[axis] = slice(position, position + reach)
        outputs = _fields(parts[tuple(own)], real)
        return piece._replace(operation=gathering(operation), outputs=outputs, accumulate=False)

    run_all([gathered(*each) for each in pieces_of(call, steps)])
    along = Along(call.temperature, biased=operation.has("bias"))
    last = finished(merged(parts, call.axes, along.below_peak))
    if operation.outputs[0].per_row:  # It comes from the statistic alone.
        for axis in call.axes:
            last = last.sliced(axis, 0, 1)
    run_all([piece for _, piece in pieces_of(last, steps)])


def _fields(records: NDArray[Any], real: DType) -> list[HostView]:
    return [HostView(records[name], real) for name in records.dtype.names or ()]
