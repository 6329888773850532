"""Runs a call on host arrays through a device: there, launch, and back."""

from collections.abc import Sequence

import numpy as np

from ._arrays.host import HostView
from ._arrays.overlap import clashes
from ._backends.base import Bytes, DeviceView, Memory, Queue
from ._dtypes import FLOAT32, FLOAT64
from ._kernels.launch import launch
from ._operations import Call


def run_staged(queue: Queue, call: Call, inputs: Sequence[HostView], out: HostView) -> None:
    sources = [_dense(narrowed_for(queue, view)) for view in inputs]
    result, result_bytes = _dense(out, copy=any(clashes(out, view) for view, _ in sources))

    # An array that is given twice, as in place, must become one buffer.
    mirrors: dict[tuple[int, int], Memory] = {}

    def on_device(view: HostView, data: Bytes, read: bool) -> DeviceView:
        place = data.ctypes.data, data.size
        if place not in mirrors:
            mirrors[place] = queue.mirror(data, read=read)
        strides = tuple([stride // view.dtype.itemsize for stride in view.data.strides])
        return DeviceView(queue, mirrors[place], 0, view.shape, strides, view.dtype)

    views = [on_device(view, data, read=True) for view, data in sources]
    views.append(on_device(result, result_bytes, read=call.accumulate))
    launch(queue, call, views)
    queue.download(views[-1], 0, result_bytes)
    if result is not out:
        out.data[...] = result.data


def narrowed_for(queue: Queue, view: HostView) -> HostView:
    """Python's floats become float32 on a device without float64."""
    if view.dtype is FLOAT64 and not queue.context.adapter.limits.float64:
        return HostView(view.data.astype(np.float32), FLOAT32)
    return view


def _dense(view: HostView, copy: bool = False) -> tuple[HostView, Bytes]:
    data = None if copy else view.as_bytes()
    return _dense(view.copied()) if data is None else (view, data)
