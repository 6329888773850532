"""Chooses the dtype to compute in, and converts a table to it."""

from argparse import Namespace

import numpy as np

import clsoftmax as cs

from .._runtime.devices import spec_or_default
from .progress import STEP_VALUES, Progress
from .storage import scratch_array
from .table import Table


def convert(table: Table, from_text: bool, options: Namespace, progress: Progress) -> Table:
    """Text and integers become float64, unless a named device lacks it."""
    values, dtype = table.values, options.dtype
    if dtype is None and values.dtype.kind == "f" and not from_text:
        return table
    if dtype is None:
        named = spec_or_default(options.device) not in (None, "numpy")
        narrow = named and not cs.get_device(options.device).limits.float64
        dtype = np.dtype(np.float32 if narrow else np.float64)
    if dtype == values.dtype:
        return table

    converted = scratch_array(values.shape, dtype, values.flags.fnc)
    source, target = values.ravel("K"), converted.ravel("K")
    for start in range(0, values.size, STEP_VALUES):
        progress.show("converting", start / values.size)
        step = slice(start, start + STEP_VALUES)
        with np.errstate(over="ignore"):
            target[step] = source[step]
        if (lost := np.isinf(target[step]) & np.isfinite(source[step])).any():
            raise ValueError(
                f"{source[step][lost][0]} is too large for {dtype}; choose a wider --dtype"
            )
    return table._replace(values=converted)
