"""Runs a call on a device. Whatever it has on the host goes there, and comes back."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import combinations, starmap
from typing import Any

import numpy as np

from ._arrays.host import HostView
from ._arrays.overlap import clashes
from ._backends.base import Bytes, DeviceView, Memory, Queue
from ._call import Call
from ._dtypes import FLOAT32, FLOAT64
from ._kernels.launch import launch, program_for
from ._pipeline import cut_into_pieces, run_pieces


def run_on(queue: Queue, call: Call) -> None:
    if isinstance(call.outputs[0], DeviceView):
        _run_placed(queue, call)
        return
    call = call._replace(inputs=[narrowed_for(queue, view) for view in call.inputs])
    clashing = [any(clashes(out, view) for view in call.inputs) for out in call.outputs]
    # A CPU works on the arrays where they lie.
    if not (queue.context.target.cpu or any(clashing)) and (pieces := cut_into_pieces(call)):
        run_pieces(queue.context, pieces, _run_placed)
    else:
        _run_whole(queue, call, clashing)


def runner_for(queue: Queue, model: Call) -> Callable[[Call], None]:
    """Runs calls on host arrays of the same form as the model's. On a CPU they need no new plan."""
    views = model.views
    as_they_are = all(v.as_bytes() is not None and narrowed_for(queue, v) is v for v in views)
    if not (queue.context.target.cpu and as_they_are and all(view.data.size for view in views)):
        return partial(run_on, queue)
    nowhere = Memory(None, 0)  # A CPU's plans take any alignment.
    placed = model.viewed(lambda view: DeviceView.like(view.data, view.dtype, queue, nowhere))
    run_program = program_for(queue.context, placed).runner(queue)

    def run(call: Call) -> None:
        data: list[Any] = [view.as_bytes() for view in call.views]
        pairs = combinations(data, 2)
        if any(each is None for each in data) or any(starmap(np.may_share_memory, pairs)):
            run_on(queue, call)
        else:
            mirrors = [DeviceView.flat(queue, queue.mirror(d, read=True), d.size) for d in data]
            run_program([*map(queue.place_of, mirrors)])
            for written in range(len(call.inputs), len(data)):
                queue.download(mirrors[written], 0, data[written])

    return run


def _run_placed(queue: Queue, call: Call) -> None:
    """For results that are on the device. Small inputs need not be."""
    with ExitStack() as sending:

        def placed(view: Any) -> Any:
            if not isinstance(view, HostView):
                return view
            dense, data = _dense(narrowed_for(queue, view))
            memory = sending.enter_context(queue.sent(data)) if data.size else queue.allocate(0)
            return DeviceView.like(dense.data, dense.dtype, queue, memory)

        launch(queue, call.viewed(placed)._replace(offsets=placed(call.offsets)))


def _run_whole(queue: Queue, call: Call, clashing: list[bool]) -> None:
    sources = [_dense(view) for view in call.inputs]
    results = [_dense(out, copy) for out, copy in zip(call.outputs, clashing, strict=True)]

    # An array that is given twice, as in place, must become one buffer.
    mirrors: dict[tuple[int, int], Memory] = {}

    def on_device(view: HostView, data: Bytes, read: bool) -> DeviceView:
        place = data.ctypes.data, data.size
        if place not in mirrors:
            mirrors[place] = queue.mirror(data, read=read)
        return DeviceView.like(view.data, view.dtype, queue, mirrors[place])

    inputs = [on_device(view, data, read=True) for view, data in sources]
    outputs = [on_device(view, data, read=call.accumulate) for view, data in results]
    _run_placed(queue, call._replace(inputs=inputs, outputs=outputs))
    for out, written, (result, data) in zip(call.outputs, outputs, results, strict=True):
        if data.size:
            queue.download(written, 0, data)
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
