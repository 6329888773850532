"""Builds Dask's graphs. Their tasks are ordinary calls on chunks, each on its worker's own device.

Where rows span chunks, only the chunks' statistics are brought together.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from .._arrays import is_dask, view_of
from .._core.dtypes import FLOAT64, DType
from .._core.operands import LENGTHS, MASK, Operand
from .._core.operation import OPERATIONS, Operation
from .._core.views import Axes, contiguous_strides
from .._runtime.arguments import Options, checked_axes
from .._runtime.shapes import Affine, fit, shape_of
from .._runtime.spec import CallSpec, views_of
from .._runtime.temperature import with_temperature
from .._runtime.transfer import to_numpy
from .._runtime.values import check_values
from . import tasks

_UNKNOWN = "chunks of unknown size; call compute_chunk_sizes()"
_SETTLED_BY_OPTIONS = "parameters", "low_cap", "reuses_terms"

Inputs = dict[Operand, Any]


def on_each_chunk(
    declare: Callable[[], Operation],
    arrays: list[Any],
    out: Any,
    options: Options,
    parameters: tuple[float, ...],
) -> Any:
    """For an operation whose elements stand alone. Several results come as a list."""
    operation = declare()
    x, given = arrays[operation.lead], dict(zip(operation.inputs, arrays, strict=False))
    if math.isnan(x.size):
        _check_unknown_extents(x, given, (), causal=False)
    real, dtypes = _checked(operation, arrays, out, options)[0].types_on(None)
    inputs = _chunked_as(x, given, (), real)

    asked = options.dtype.name if options.dtype else None
    if operation.outputs[0].per_row:  # A total is narrowed only once it is whole.
        asked = asked if asked == "float64" else None
    task = tasks.ElementTask(declare, parameters, options.device, asked)
    together = da.map_blocks(task, *inputs.values(), chunks=x.chunks, meta=x._meta)
    results = []
    for i, (operand, dtype) in enumerate(zip(operation.outputs, dtypes, strict=True)):
        stored = np.dtype(np.float64) if operand.per_row else dtype.numpy
        chunks = [(1,) * len(each) for each in x.chunks] if operand.per_row else x.chunks
        pick = partial(tasks.picked, i, stored)
        result = together.map_blocks(pick, chunks=tuple(chunks), meta=x._meta.astype(stored))
        results.append(result.sum().astype(dtype.numpy) if operand.per_row else result)
    return results if len(results) > 1 else results[0]


def lazily(
    operation: Operation,
    arrays: list[Any],
    out: Any,
    options: Options,
    temperature: Any,
    parameters: tuple[float, ...],
) -> Any:
    """Takes the arguments of `dispatch`. Several results travel as the fields of one array."""
    operation, temperature = with_temperature(operation, arrays, temperature)
    x, given = arrays[operation.lead], dict(zip(operation.inputs, arrays, strict=True))
    if math.isnan(x.size):
        _check_unknown_extents(x, given, checked_axes(options.axis, x.ndim), bool(options.causal))
    spec, affine = _checked(operation, arrays, out, options)
    axes, (real, results) = spec.axes, spec.types_on(None)
    names = [each.name for each in operation.outputs]
    record = np.dtype([(name, each.numpy) for name, each in zip(names, results, strict=True)])

    inputs = _chunked_as(x, given, axes, real)
    if operation.shortens_rows:
        inputs |= _bounds(x, inputs, affine, axes)

    added = tuple(inputs)[len(OPERATIONS[operation.name].inputs) :]
    types = (
        options.dtype.name if options.dtype else None,
        real.storage,
        record if names[1:] else record[0],
    )
    changes = {name: getattr(operation, name) for name in _SETTLED_BY_OPTIONS}
    call = operation.name, added, changes, axes, temperature, parameters, options.device
    work = tasks.RowTasks(*call, *types)
    if options.groups > 1 and x.numblocks[axes[0]] > 1:
        return _group_by_group(work, options.groups, inputs)
    graph = _graph(work, options.groups, inputs)
    if operation.outputs[0].per_row and not options.keepdims:  # Query planning has no squeeze.
        graph = graph[tuple([0 if i in axes else slice(None) for i in range(x.ndim)])]
    return [graph[name] for name in names] if names[1:] else graph


def _checked(
    operation: Operation, arrays: list[Any], out: Any, options: Options
) -> tuple[CallSpec, Affine]:
    """Checks the arguments now, on stand-ins that take no memory."""
    if out is not None:
        raise TypeError("x is a Dask array, whose result is lazy and cannot go to out")
    stand_ins = [_stand_in(array) if is_dask(array) else array for array in arrays]
    views = views_of(operation, options, stand_ins)
    shape = views[operation.lead].shape
    for groups in options.groups, 1:  # A graph needs the indices as they are without groups.
        spec = CallSpec(operation, replace(options, groups=groups), stand_ins, views)
        shapes = [view.shape for view in views]
        shapes += [shape_of(output, spec, shapes) for output in operation.outputs]
        strides = [*map(contiguous_strides, shapes)]
        for i, array in enumerate(arrays):
            strides[i] = strides[i] if is_dask(array) else views[i].strides
        _, affine = fit(spec, shapes, strides)
    for i in spec.checked:
        if not is_dask(arrays[i]):
            values = views[i].reshaped(shapes[i])
            check_values(operation.inputs[i], values, shape, spec.axes, spec.types_on(None)[0])
    return spec, affine


def _check_unknown_extents(x: Any, given: Inputs, axes: Axes, causal: bool) -> None:
    """Only the number of rows may be unknown, and no option may depend on it."""
    needed = {*axes, x.ndim - 2} if causal else {*axes}
    for operand, array in given.items():
        shape = array.shape if is_dask(array) else view_of(operand.name, array).shape
        lacks_the_axis = operand.per_row and len(shape) < x.ndim
        own = [i for i in range(x.ndim) if not (lacks_the_axis and i in axes)]
        needed |= {i for i, extent in zip(own[::-1], shape[::-1], strict=False) if extent > 1}
        if lacks_the_axis:  # It might fit from the left too.
            needed |= {i for i, extent in zip(own, shape, strict=False) if extent > 1}
    if any(math.isnan(x.shape[i]) for i in needed):
        raise ValueError(f"x has {_UNKNOWN}")


def _stand_in(array: Any) -> Any:
    """An unknown extent counts as 1."""
    shape = [1 if math.isnan(extent) else extent for extent in array.shape]
    return np.broadcast_to(np.zeros((), array.dtype), shape)


def _graph(work: tasks.RowTasks, groups: int, inputs: Inputs) -> Any:
    x, per_row = [*inputs.values()][work.operation.lead], work.operation.outputs[0].per_row
    if LENGTHS in inputs:
        inputs = inputs | {LENGTHS: _within_chunks(inputs[LENGTHS], x, work.axes[0])}
    of_chunks = [(1,) * len(c) if i in work.axes else c for i, c in enumerate(x.chunks)]
    meta = (np.empty((0,) * x.ndim) if work.result.names else x._meta).astype(work.result)
    sizes = of_chunks if per_row else x.chunks
    if all(x.numblocks[axis] == 1 for axis in work.axes):
        task = partial(work.whole_rows, groups)
        return da.map_blocks(task, *inputs.values(), chunks=sizes, meta=meta)

    records = np.empty((0,) * x.ndim, work.record)
    partials = da.map_blocks(work.statistic, *inputs.values(), chunks=of_chunks, meta=records)
    of_rows = [(1,) if i in work.axes else c for i, c in enumerate(x.chunks)]
    temperatures = [array for operand, array in inputs.items() if operand.name == "temperature"]
    partials = partials.rechunk(dict.fromkeys(work.axes, -1))
    whole = da.map_blocks(work.merged, partials, *temperatures, chunks=of_rows, meta=records)
    if per_row:
        meta = np.empty(records.shape, work.result)
        options = [array for operand, array in inputs.items() if tasks.is_option(operand)]
        return da.map_blocks(work.of_statistic, whole, *options, chunks=of_rows, meta=meta)
    return da.map_blocks(work.chunk_of_rows, whole, *inputs.values(), chunks=x.chunks, meta=meta)


def _group_by_group(work: tasks.RowTasks, groups: int, inputs: Inputs) -> Any:
    (axis,), x = work.axes, [*inputs.values()][work.operation.lead]
    length, results = x.shape[axis], []
    for group in range(groups):
        start, stop = group * length // groups, (group + 1) * length // groups
        columns = (slice(None),) * axis + (slice(start, stop),)
        own = {each: a if a.shape[axis] < length else a[columns] for each, a in inputs.items()}
        if LENGTHS in own:
            own[LENGTHS] = own[LENGTHS] - start
        results.append(_graph(work, 1, own))
    joined = da.concatenate(results, axis, allow_unknown_chunksizes=True)
    return joined.rechunk({axis: x.chunks[axis]})


def _chunked_as(x: Any, given: Inputs, axes: Axes, real: DType) -> Inputs:
    inputs = {operand: _beside(x, array, operand, axes) for operand, array in given.items()}
    for operand, array in inputs.items():
        if array.dtype == np.float64 and real is not FLOAT64:  # Such as a list, which is narrowed.
            inputs[operand] = array.astype(np.float32)
    return inputs


def _beside(x: Any, array: Any, operand: Operand, axes: Axes) -> Any:
    """With the axes and the chunks of `x`, wherever it does not repeat."""
    if not is_dask(array):
        array = to_numpy(array)
        repeats = [slice(1 if operand.broadcasts and not s else None) for s in array.strides]
        array = da.asarray(array[tuple(repeats)])
    if operand.per_row and array.ndim < x.ndim:
        array = array[(None,) * (x.ndim - len(axes) - array.ndim)]
        array = array[tuple([None if axis in axes else slice(None) for axis in range(x.ndim)])]
    array, chunks = array[(None,) * (x.ndim - array.ndim)], {}
    for axis, (extent, whole) in enumerate(zip(array.shape, x.shape, strict=True)):
        if not math.isnan(extent):
            chunks[axis] = x.chunks[axis] if extent == whole else -1
        elif not math.isnan(whole) or array.numblocks[axis] != x.numblocks[axis]:
            raise ValueError(f"an operand is not chunked as x is, and has {_UNKNOWN}")
    return array.rechunk(chunks)


def _bounds(x: Any, inputs: Inputs, affine: Affine, axes: Axes) -> Inputs:
    """`causal` as lengths, and a window as a mask. A chunk's own diagonal is not the array's."""
    length = x.shape[axes[0]]
    if (lengths := inputs.get(LENGTHS)) is not None:
        lengths = lengths.map_blocks(tasks.checked_lengths, length, dtype=np.int64)
    causal = {index.name: _beside(x, index.values(x.shape), LENGTHS, axes) for index in affine}
    if not causal:
        return {LENGTHS: lengths}
    diagonal = lengths - causal["lag"] if "lag" in causal else causal["limit"]
    bounds = {LENGTHS: diagonal if lengths is None else da.minimum(lengths, diagonal)}
    if "window" in causal:
        within = da.arange(length, chunks=x.chunks[-1:]) >= diagonal - causal["window"]
        bounds[MASK] = _beside(x, within & inputs.get(MASK, True), MASK, axes)
    return bounds


def _within_chunks(lengths: Any, x: Any, axis: int) -> Any:
    """A length for each row in each chunk."""
    sizes = np.reshape(x.chunks[axis], [-1 if i == axis else 1 for i in range(x.ndim)])
    starts = da.from_array(sizes.cumsum(axis) - sizes, chunks=1)
    return da.clip(lengths - starts, 0, da.from_array(sizes, chunks=1))
