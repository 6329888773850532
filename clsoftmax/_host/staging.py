"""Puts a call's host arrays on a device all at once, launches, and brings the results back."""

from itertools import combinations

import numpy as np

from .._backends.base import Queue
from .._core.call import Call
from .._core.dtypes import FLOAT32, FLOAT64
from .._core.views import WIDEST_ACCESS, Bytes, DeviceView, HostView, Memory, broadcast_strides
from .._kernels.plan.model import workload_for
from .._kernels.program import Program


def launch(queue: Queue, call: Call) -> None:
    """For a call whose views are all on the device."""
    views, prepared = call.views, queue.context.prepared
    layouts = [(v.dtype, v.address % WIDEST_ACCESS, v.shape, v.strides) for v in views]
    key = queue, call.operation, call.axes, call.affine, call.real, call.accumulate, *layouts
    if not (program := prepared.get(key)):
        dtypes, misalignments, shapes, strides = zip(*layouts, strict=True)
        work = workload_for(call.operation, dtypes, call.real, call.accumulate, misalignments)
        steps = [*map(broadcast_strides, shapes, strides)]
        program = prepared.keep(key, Program(queue, work, shapes, steps, call.axes, call.affine))
    program.run([*map(queue.place_of, views)], call.temperature, call.parameters)


def run_whole(queue: Queue, call: Call) -> None:
    """No output may overlap an input, except element for element."""
    mirrors: list[tuple[Bytes, Memory]] = []
    results, sources, outputs = [*map(_dense, call.outputs)], [*map(_dense, call.inputs)], []
    for view, data in results:  # First, since an input may be a read-only view of one.
        in_place = any(np.may_share_memory(data, source) for _, source in sources)
        outputs.append(_mirrored(queue, mirrors, view, data, call.accumulate or in_place))
    inputs = [_mirrored(queue, mirrors, view, data, True) for view, data in sources]
    try:
        launch(queue, call._replace(inputs=inputs, outputs=outputs))
        for out, written, (result, data) in zip(call.outputs, outputs, results, strict=True):
            if data.size:
                queue.download(written, 0, data)
            if result is not out:
                out.data[...] = result.data
    except BaseException:
        queue.drain()  # A CPU may still be at work on the arrays.
        raise


def _mirrored(
    queue: Queue, mirrors: list[tuple[Bytes, Memory]], view: HostView, data: Bytes, read: bool
) -> DeviceView:
    for other, memory in mirrors:
        if np.may_share_memory(data, other):  # OpenCL's buffers may not share host memory.
            if _overlap_in_part(data, other):
                return _mirrored(queue, mirrors, *_dense(view.copied()), read)
            return DeviceView.like(view, queue, memory)
    mirrors.append((data, queue.mirror(data, read=read)))
    return DeviceView.like(view, queue, mirrors[-1][1])


def bytes_copied(call: Call) -> int:
    """What `run_whole` copies on the host: arrays with gaps, and inputs that overlap."""
    with_gaps = [view.data for view in call.views if view.as_bytes() is None]
    dense = [data for view in call.inputs if (data := view.as_bytes()) is not None]
    overlapping = [b for a, b in combinations(dense, 2) if _overlap_in_part(a, b)]
    return sum(array.nbytes for array in with_gaps + overlapping)


def narrowed_for(queue: Queue, view: HostView) -> HostView:
    """Python's floats become float32 on a device without float64."""
    if view.dtype is FLOAT64 and not queue.context.adapter.limits.float64:
        return HostView(view.data.astype(np.float32), FLOAT32)
    return view


def _overlap_in_part(a: Bytes, b: Bytes) -> bool:
    return np.may_share_memory(a, b) and (a.ctypes.data, a.size) != (b.ctypes.data, b.size)


def _dense(view: HostView) -> tuple[HostView, Bytes]:
    data = view.as_bytes()
    return _dense(view.copied()) if data is None else (view, data)
