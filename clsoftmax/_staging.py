"""Puts a call's host arrays on a device all at once, launches, and brings the results back."""

from collections.abc import Callable
from contextlib import ExitStack
from itertools import combinations, starmap
from typing import Any

import numpy as np

from ._arrays.host import HostView
from ._backends.base import Bytes, DeviceView, Memory, Queue
from ._call import Call
from ._dtypes import FLOAT32, FLOAT64
from ._kernels.launch import launch, program_for


def run_placed(queue: Queue, call: Call) -> None:
    """For results that are on the device. Small inputs need not be."""
    with ExitStack() as sending:

        def placed(view: Any) -> Any:
            if not isinstance(view, HostView):
                return view
            dense, data = _dense(narrowed_for(queue, view))
            memory = sending.enter_context(queue.sent(data)) if data.size else queue.allocate(0)
            return DeviceView.like(dense.data, dense.dtype, queue, memory)

        launch(queue, call.viewed(placed)._replace(offsets=placed(call.offsets)))


def run_whole(queue: Queue, call: Call) -> None:
    """For host arrays. No output may overlap an input, except element for element."""
    results = [*map(_dense, call.outputs)]
    sources: list[tuple[HostView, Bytes]] = []
    for view, data in map(_dense, call.inputs):
        # OpenCL's buffers may not share host memory.
        shares = any(_overlap_in_part(data, other) for _, other in sources)
        sources.append(_dense(view.copied()) if shares else (view, data))

    # An array that is given twice, as in place, must become one buffer.
    mirrors: dict[tuple[int, int], Memory] = {}
    read = {_place_of(data) for _, data in sources}

    def on_device(view: HostView, data: Bytes) -> DeviceView:
        if (place := _place_of(data)) not in mirrors:
            mirrors[place] = queue.mirror(data, read=call.accumulate or place in read)
        return DeviceView.like(view.data, view.dtype, queue, mirrors[place])

    outputs = [*starmap(on_device, results)]  # First, since an input may be a read-only view.
    inputs = [*starmap(on_device, sources)]
    try:
        run_placed(queue, call._replace(inputs=inputs, outputs=outputs))
        for out, written, (result, data) in zip(call.outputs, outputs, results, strict=True):
            if data.size:
                queue.download(written, 0, data)
            if result is not out:
                out.data[...] = result.data
    except BaseException:
        queue.drain()  # A CPU may still be at work on the arrays.
        raise


def bytes_copied(call: Call) -> int:
    """What `run_whole` copies on the host: arrays with gaps, and inputs that overlap."""
    with_gaps = [view.data for view in call.views if view.as_bytes() is None]
    dense = [data for view in call.inputs if (data := view.as_bytes()) is not None]
    overlapping = [b for a, b in combinations(dense, 2) if _overlap_in_part(a, b)]
    return sum(array.nbytes for array in with_gaps + overlapping)


def runner_in_place(queue: Queue, model: Call) -> Callable[[list[Bytes]], None]:
    """For a CPU. It takes the bytes of arrays that are laid out as the model's, and lie apart."""
    nowhere = Memory(None, 0)  # A CPU's plans take any alignment.
    placed = model.viewed(lambda view: DeviceView.like(view.data, view.dtype, queue, nowhere))
    run_program = program_for(queue.context, placed).runner(queue)
    first_output = len(model.inputs)

    def run(data: list[Bytes]) -> None:
        mirrors = [DeviceView.flat(queue, queue.mirror(d, read=True), d.size) for d in data]
        try:
            run_program([*map(queue.place_of, mirrors)])
            for written in range(first_output, len(data)):
                queue.download(mirrors[written], 0, data[written])
        except BaseException:
            queue.drain()
            raise

    return run


def narrowed_for(queue: Queue, view: HostView) -> HostView:
    """Python's floats become float32 on a device without float64."""
    if view.dtype is FLOAT64 and not queue.context.adapter.limits.float64:
        return HostView(view.data.astype(np.float32), FLOAT32)
    return view


def _overlap_in_part(a: Bytes, b: Bytes) -> bool:
    return np.may_share_memory(a, b) and _place_of(a) != _place_of(b)


def _place_of(data: Bytes) -> tuple[int, int]:
    return data.ctypes.data, data.size


def _dense(view: HostView) -> tuple[HostView, Bytes]:
    data = view.as_bytes()
    return _dense(view.copied()) if data is None else (view, data)
