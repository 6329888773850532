"""Whether an output can be written while an input is still being read."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .views import HostView, Shape, Strides, View

# Exact answers are hard only for contrived strides. Past this effort, arrays count as overlapping.
_MAX_WORK: Any = 100_000
_NOT_NULL = 4096


def clashes(out: View, source: View) -> bool:
    """Whether the two share memory other than element for element."""
    return overlap(out, source) and _placement(_footprint(out)) != _placement(_footprint(source))


def overlap(a: View, b: View) -> bool:
    spaces = [None if isinstance(view, HostView) else view.memory.space for view in (a, b)]
    return spaces[0] == spaces[1] and share_memory(_footprint(a), _footprint(b))


def share_memory(a: NDArray[Any], b: NDArray[Any]) -> bool:
    try:
        return np.shares_memory(a, b, max_work=_MAX_WORK)
    except np.exceptions.TooHardError:
        return True


def overlaps_itself(shape: Shape, strides: Strides) -> bool:
    """Whether several positions may be one element, as in a broadcast or a sliding window."""
    reach = 0
    for step, extent in sorted(zip(map(abs, strides), shape, strict=True)):
        if extent > 1 and step <= reach:
            return 0 not in shape
        reach += step * (extent - 1)
    return False


def _placement(array: NDArray[Any]) -> tuple[Any, ...]:
    steps = [step for extent, step in zip(array.shape, array.strides, strict=True) if extent > 1]
    return array.ctypes.data, array.shape, steps, array.dtype


def _footprint(view: View) -> NDArray[Any]:
    """An array at the view's addresses. It is only for comparing, and must not be read."""
    if isinstance(view, HostView):
        return view.data
    interface = {
        "data": (view.address + _NOT_NULL, True),
        "shape": view.shape,
        "strides": view.byte_strides,
        "typestr": f"|V{view.dtype.itemsize}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))
