"""Runs a call on a device. Whatever it has on the host goes there, and comes back."""

import numpy as np

from ._arrays.host import HostView
from ._arrays.overlap import clashes
from ._backends.base import Bytes, DeviceView, Memory, Queue
from ._call import Call
from ._dtypes import FLOAT32, FLOAT64
from ._kernels.launch import launch


def run_on(queue: Queue, call: Call) -> None:
    if isinstance(call.offsets, HostView):
        offsets, data = _dense(call.offsets)
        with queue.sent(data) as memory:
            run_on(queue, call._replace(offsets=_in_memory(queue, memory, offsets)))
    elif isinstance(call.outputs[0], HostView):
        _run_staged(queue, call)
    else:
        launch(queue, call)


def _run_staged(queue: Queue, call: Call) -> None:
    sources = [_dense(narrowed_for(queue, view)) for view in call.inputs]
    results = [
        _dense(out, copy=any(clashes(out, view) for view, _ in sources)) for out in call.outputs
    ]

    # An array that is given twice, as in place, must become one buffer.
    mirrors: dict[tuple[int, int], Memory] = {}

    def on_device(view: HostView, data: Bytes, read: bool) -> DeviceView:
        place = data.ctypes.data, data.size
        if place not in mirrors:
            mirrors[place] = queue.mirror(data, read=read)
        return _in_memory(queue, mirrors[place], view)

    inputs = [on_device(view, data, read=True) for view, data in sources]
    outputs = [on_device(view, data, read=call.accumulate) for view, data in results]
    launch(queue, call._replace(inputs=inputs, outputs=outputs))
    for out, written, (result, data) in zip(call.outputs, outputs, results, strict=True):
        if data.size:
            queue.download(written, 0, data)
        if result is not out:
            out.data[...] = result.data


def _in_memory(queue: Queue, memory: Memory, view: HostView) -> DeviceView:
    strides = tuple([stride // view.dtype.itemsize for stride in view.data.strides])
    return DeviceView(queue, memory, 0, view.shape, strides, view.dtype)


def narrowed_for(queue: Queue, view: HostView) -> HostView:
    """Python's floats become float32 on a device without float64."""
    if view.dtype is FLOAT64 and not queue.context.adapter.limits.float64:
        return HostView(view.data.astype(np.float32), FLOAT32)
    return view


def _dense(view: HostView, copy: bool = False) -> tuple[HostView, Bytes]:
    data = None if copy else view.as_bytes()
    return _dense(view.copied()) if data is None else (view, data)
