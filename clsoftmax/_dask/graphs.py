"""Builds the graphs. Where rows span chunks, only the chunks' statistics are brought together."""

import math
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from .. import _operations as operations
from .._arguments import Axis, checked_axes, checked_flag
from .._arrays import is_dask, view_of
from .._call import Ramp
from .._devices import DeviceSpec
from .._operations import Operation
from .._parts import in_groups
from .._recipe import Recipe, recipe_for
from .._transfer import to_numpy
from . import tasks

_UNKNOWN = "chunks of unknown size; call compute_chunk_sizes()"


def activated(x: Any, activation: str, out: Any, device: DeviceSpec) -> Any:
    recipe = _checked(operations.activate(activation), {"x": x.dtype.type(0)}, out)
    dtype = recipe.new[0][1].numpy
    return x.map_blocks(tasks.activate, activation, dtype, device, meta=x._meta.astype(dtype))


def along_rows(
    operation: Operation,
    arrays: dict[str, Any],
    out: Any,
    device: DeviceSpec,
    axis: Axis,
    temperature: float,
    groups: int = 1,
    keepdims: bool = False,
) -> Any:
    """Takes the arguments of `dispatch`."""
    x, keepdims = arrays["x"], checked_flag("keepdims", keepdims)
    if math.isnan(x.size):
        _check_unknown_extents(operation, arrays, checked_axes(axis, x.ndim))
    recipe = _checked(operation, arrays, out, axis, temperature, groups)
    axes, dtype = recipe.frame.axes, recipe.new[0][1].numpy
    work = tasks.RowTasks(operation.name, axes, recipe.temperature, "bias" in arrays, dtype, device)
    bias, mask = (_beside(x, arrays[name]) if name in arrays else None for name in ("bias", "mask"))
    if bias is not None and bias.dtype == np.float64 != dtype:  # It was a list or a number.
        bias = bias.astype(np.float32)
    limits = _limits(x, axes, arrays.get("lengths"), recipe.ramps)

    if groups > 1 and x.numblocks[axes[0]] > 1:
        return _group_by_group(work, groups, x, bias, mask, limits)
    result = _graph(work, groups, x, bias, mask, limits)
    if operation.name == "logsumexp" and not keepdims:  # Query planning has no squeeze.
        return result[tuple([0 if i in axes else slice(None) for i in range(x.ndim)])]
    return result


def _checked(
    operation: Operation,
    arrays: dict[str, Any],
    out: Any,
    axis: Axis = None,
    temperature: float = 1.0,
    groups: int = 1,
) -> Recipe:
    """Checks the arguments now, on stand-ins that take no memory."""
    if out is not None:
        raise TypeError("x is a Dask array, whose result is lazy and cannot go to out")
    x = arrays["x"]
    views = {name: view_of(name, _stand_in(name, array, x)) for name, array in arrays.items()}
    recipe, fitted = recipe_for(operation, views, {}, "numpy", axis, temperature)
    in_groups(recipe.call([*fitted.values()], []), groups)
    return recipe


def _check_unknown_extents(
    operation: Operation, arrays: dict[str, Any], axes: tuple[int, ...]
) -> None:
    """Only the number of rows may be unknown, and no option may depend on it."""
    x = arrays["x"]
    needed = {*axes, x.ndim - 2} if operation.causal else {*axes}
    for name, array in arrays.items():
        shape = array.shape if is_dask(array) else view_of(name, array).shape
        lacks_the_axis = name == "lengths" and len(shape) < x.ndim
        own = [i for i in range(x.ndim) if not (lacks_the_axis and i in axes)]
        needed |= {i for i, extent in zip(own[::-1], shape[::-1], strict=False) if extent > 1}
        if lacks_the_axis:  # It might fit from the left too.
            needed |= {i for i, extent in zip(own, shape, strict=False) if extent > 1}
    if any(math.isnan(x.shape[i]) for i in needed):
        raise ValueError(f"x has {_UNKNOWN}")


def _stand_in(name: str, array: Any, x: Any) -> Any:
    """An unknown extent counts as 1."""
    if not is_dask(array):
        return array
    shape = [1 if math.isnan(extent) else extent for extent in array.shape]
    # A length for each of a few queries must not look like one that is broadcast over them.
    few_queries = name == "lengths" and x.ndim > 1 and x.shape[-2] < x.shape[-1]
    stored = [n if few_queries and n == x.shape[-2] else 1 for n in shape]
    return np.broadcast_to(np.zeros(stored, array.dtype), shape)


def _graph(work: tasks.RowTasks, groups: int, x: Any, bias: Any, mask: Any, limits: Any) -> Any:
    chunks = x, bias, mask, None if limits is None else _within_chunks(limits, x, work.axes[0])
    per_row = [(1,) * len(c) if i in work.axes else c for i, c in enumerate(x.chunks)]
    meta = x._meta.astype(work.dtype)
    if all(x.numblocks[axis] == 1 for axis in work.axes):
        sizes = per_row if work.name == "logsumexp" else x.chunks
        whole_rows = partial(work.whole_rows, groups=groups)
        return da.map_blocks(whole_rows, *chunks, chunks=sizes, meta=meta)

    statistics = np.empty((0,) * x.ndim, work.record)
    parts = da.map_blocks(work.statistic, *chunks, chunks=per_row, meta=statistics)
    per_row = [(1,) if i in work.axes else c for i, c in enumerate(x.chunks)]
    parts = parts.rechunk(dict.fromkeys(work.axes, -1))
    whole = parts.map_blocks(work.merged, chunks=per_row, meta=statistics)
    if work.name == "logsumexp":
        return whole.map_blocks(work.logsumexp, meta=np.empty(statistics.shape, work.dtype))
    return da.map_blocks(work.part_of_rows, whole, *chunks, chunks=x.chunks, meta=meta)


def _group_by_group(
    work: tasks.RowTasks, groups: int, x: Any, bias: Any, mask: Any, limits: Any
) -> Any:
    (axis,) = work.axes
    length, results = x.shape[axis], []
    for group in range(groups):
        start, stop = group * length // groups, (group + 1) * length // groups
        part = (slice(None),) * axis + (slice(start, stop),)
        pieces = [a if a is None or a.shape[axis] < length else a[part] for a in (x, bias, mask)]
        pieces.append(None if limits is None else limits - start)
        results.append(_graph(work, 1, *pieces))
    return da.concatenate(results, axis, allow_unknown_chunksizes=True).rechunk(
        {axis: x.chunks[axis]}
    )


def _beside(x: Any, operand: Any) -> Any:
    """With the axes and the chunks of `x`, wherever it does not repeat."""
    if not is_dask(operand):
        operand = to_numpy(operand)
        operand = da.asarray(operand[tuple([slice(None if s else 1) for s in operand.strides])])
    operand = operand[(None,) * (x.ndim - operand.ndim)]
    chunks = {}
    for axis, (extent, whole) in enumerate(zip(operand.shape, x.shape, strict=True)):
        if not math.isnan(extent):
            chunks[axis] = x.chunks[axis] if extent == whole else -1
        elif not math.isnan(whole) or operand.numblocks[axis] != x.numblocks[axis]:
            raise ValueError(f"an operand is not chunked as x is, and has {_UNKNOWN}")
    return operand.rechunk(chunks)


def _limits(x: Any, axes: tuple[int, ...], lengths: Any, ramps: tuple[Ramp, ...]) -> Any:
    """How many columns each row keeps. A chunk's own diagonal is not the array's."""
    limits = None
    if lengths is not None:
        lengths = lengths if is_dask(lengths) else to_numpy(lengths)
        if lengths.ndim < x.ndim:
            lengths = lengths[(None,) * (x.ndim - 1 - lengths.ndim)]
            lengths = lengths[(slice(None),) * axes[0] + (None,)]
        longest = x.shape[axes[0]]
        limits = _beside(x, lengths).map_blocks(tasks.checked_lengths, longest, dtype=np.int64)
    causal = {ramp.name: _beside(x, ramp.values(x.shape)) for ramp in ramps}
    if "lag" in causal:
        return limits - causal["lag"]
    if "diagonal" in causal:
        return causal["diagonal"] if limits is None else da.minimum(limits, causal["diagonal"])
    return limits


def _within_chunks(limits: Any, x: Any, axis: int) -> Any:
    """A length for each row in each chunk."""
    sizes = np.reshape(x.chunks[axis], [-1 if i == axis else 1 for i in range(x.ndim)])
    starts = da.from_array(sizes.cumsum(axis) - sizes, chunks=1)
    return da.clip(limits - starts, 0, da.from_array(sizes, chunks=1))
