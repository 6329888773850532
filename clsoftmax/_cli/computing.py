"""Applies the chosen operation to a table, in steps small enough for memory and a progress bar."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import clsoftmax as cs

from .._runtime.arguments import checked_axes
from .progress import STEP_VALUES, Progress
from .storage import Allocate
from .table import Labels, Table

REDUCING = "logsumexp", "entropy"


def compute(
    table: Table, options: Namespace, keepdims: bool, allocate: Allocate, progress: Progress
) -> Table:
    x, elementwise = table.values, options.op in cs.ACTIVATIONS
    if table.is_one_vector:
        y = compute(Table(x.ravel()), options, keepdims, allocate, progress).values
        return Table(y) if options.op in REDUCING else table._replace(values=y.reshape(x.shape))
    if table.lengths is not None and not elementwise:
        return _of_ragged_rows(x, table.lengths, options, keepdims, allocate, progress)

    axes = () if elementwise or not x.ndim else checked_axes(options.axis, x.ndim)
    reduced = axes if options.op in REDUCING else ()
    kept = [1 if axis in reduced else extent for axis, extent in enumerate(x.shape)]
    shape = kept if keepdims else [n for axis, n in enumerate(x.shape) if axis not in reduced]
    out = allocate(tuple(shape), x.dtype.newbyteorder("="), x.flags.fnc)
    function, whole_out = (
        _function(options, axes),
        out if keepdims else np.expand_dims(out, reduced),
    )
    for share, step in _steps(x, axes):
        progress.show("computing", share)
        function(x[step], out=whole_out[step])
    labels = table.labels and _left_of(table.labels, reduced, options.op)
    return table._replace(values=out, labels=labels)


def _left_of(labels: Labels, reduced: tuple[int, ...], name: str) -> Labels:
    """A reduction leaves one column of the numbers, or one row, to which no label belongs."""
    header, computed, carried, cells = labels
    if 1 in reduced:
        computed = computed[:1]
        header = [[*row[: computed[0]], name, *row[computed[0] + 1 :]] for row in header]
    if 0 in reduced:
        carried, cells = [], cells[:1, :0]
    return Labels(header, computed, carried, cells)


def _steps(x: NDArray[Any], axes: tuple[int, ...]) -> Iterator[tuple[float, Any]]:
    """Cuts the axis that is slowest in memory, unless the rows lie along it."""
    axis = max(range(x.ndim), key=lambda a: (x.shape[a] > 1, x.strides[a]), default=None)
    if axis is None or axis in axes:
        yield 0, ...
        return
    count = max(STEP_VALUES * x.shape[axis] // x.size, 1)
    for start in range(0, x.shape[axis], count):
        yield start / x.shape[axis], (*[slice(None)] * axis, slice(start, start + count))


def _of_ragged_rows(
    x: NDArray[Any],
    lengths: NDArray[Any],
    options: Namespace,
    keepdims: bool,
    allocate: Allocate,
    progress: Progress,
) -> Table:
    """Rows of one length are taken together."""
    if checked_axes(options.axis, 2) != (1,):
        raise ValueError("the rows differ in length or in depth, so --axis can only be -1")
    reduces, function = options.op in REDUCING, _function(options, (1,))
    out = allocate(lengths.shape if reduces else x.shape, x.dtype, False)
    order, starts, done = np.argsort(lengths), np.cumsum(lengths) - lengths, 0
    for rows in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        progress.show("computing", done / x.size)
        places = starts[rows, None] + np.arange(lengths[rows[0]])
        out[rows[:, None] if reduces else places] = function(x[places])
        done += places.size
    return Table(out[:, None] if keepdims else out) if reduces else Table(out, lengths)


def _function(options: Namespace, axes: tuple[int, ...]) -> Callable[..., Any]:
    """It takes an array, and perhaps `out`."""
    if options.op in cs.ACTIVATIONS:
        return partial(cs.activate, activation=options.op, device=options.device)
    axis = axes[0] if len(axes) == 1 else axes
    if options.op == "normalize":
        return lambda x, out=None: cs.normalize(x, axis, out=out, device=options.device).y
    own = {"keepdims": True} if options.op in REDUCING else {"groups": options.groups}
    return partial(
        getattr(cs, options.op),
        axis=axis,
        temperature=options.temperature,
        device=options.device,
        **own,
    )
