"""Cuts a call on host arrays into batches: smaller calls, on some rows or on a chunk of each."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import prod
from typing import Any

from .._core.call import Call

# With shorter runs, each batch would walk the whole of a host array.
_LEAST_RUN_BYTES = 512

Steps = dict[int, int]  # How far a batch reaches along each axis that is cut.


def size_of(call: Call) -> int:
    """In bytes, without what each batch needs whole: its tables."""
    size = 0
    for operand, view in zip(call.operation.operands, call.views, strict=True):
        if operand.is_list and operand.broadcasts:  # NumPy repeats one that rows share.
            size += prod(call.shape[:-1]) * view.shape[-1] * view.dtype.itemsize
        elif not operand.is_table:
            size += view.data.nbytes
    return size


def in_whole_rows(call: Call, size: int, most: int) -> list[Call] | None:
    """Batches of about `size` bytes. None if a row exceeds `most`, or they would be too narrow."""
    if size_of(call) <= size:
        return [call]
    if call.operation.has_total:  # Its batches would all write the one result.
        return None
    of_rows = call.operation.statistic is not None
    axes = [axis for axis in range(len(call.shape)) if not (of_rows and axis in call.axes)]
    steps = steps_for(call, axes, size)
    first = _batch(call, steps, [0] * len(steps))
    narrow = _run_bytes(first) < min(_run_bytes(call), _LEAST_RUN_BYTES)
    if size_of(first) > most or (narrow and of_rows):
        return None
    return [batch for _, batch in batches_of(call, steps)]


def steps_for(call: Call, axes: Iterable[int], size: int) -> Steps:
    """Cuts as few of `axes` as it must for batches of `size` bytes, the slowest in memory first."""
    steps, strides = {}, call.inputs[call.operation.lead].strides
    for axis in sorted(axes, key=lambda axis: -abs(strides[axis])):
        if size_of(call) > size and call.shape[axis] > 1:
            least = size_of(call.sliced(axis, 0, 1))
            each = (size_of(call) - least) // (call.shape[axis] - 1)
            steps[axis] = 1 + max(size - least, 0) // max(each, 1)
            call = call.sliced(axis, 0, steps[axis])
    return steps


def batches_of(call: Call, steps: Steps) -> Iterator[tuple[dict[int, int], Call]]:
    """Each comes with its start along the axes that are cut."""
    for starts in product(*(range(0, call.shape[axis], step) for axis, step in steps.items())):
        yield dict(zip(steps, starts, strict=True)), _batch(call, steps, starts)


def _batch(call: Call, steps: Steps, starts: Iterable[int]) -> Call:
    for (axis, step), start in zip(steps.items(), starts, strict=True):
        call = call.sliced(axis, start, start + step)
    return call


def _run_bytes(call: Call) -> int:
    """How much of the leading input lies together before the first gap."""
    data: Any = call.inputs[call.operation.lead].data
    run: int = data.itemsize
    for stride, extent in sorted(zip(map(abs, data.strides), data.shape, strict=True)):
        run *= extent if stride == run else 1
    return run
