"""Gives a CPU views with gaps where they lie, such as a gate's two halves of one array.

An elementwise operation reads each value once, so a copy would cost several times what it does.
"""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from .._backends.base import Queue
from .._core.call import Call
from .._core.views import Bytes, DeviceView, reach_of
from .batches import size_of
from .staging import launch

_LEAST_BYTES = 2**18  # Smaller calls are as quick by way of copies.
_MOST_SPREAD = 4  # How many times its views' size a span may be. A driver may copy it all.


@dataclass
class Span:
    """Host memory from the first to the last byte of some views. It is one buffer to the driver."""

    start: int
    end: int
    operands: list[int]

    def data(self, writable: bool) -> Bytes:
        memory = {"data": (self.start, not writable), "shape": (self.end - self.start,)}
        return np.asarray(SimpleNamespace(__array_interface__=memory | {"typestr": "|u1"}))


def spans_of(queue: Queue, call: Call) -> list[Span] | None:
    """None where the call has no gaps, or is better copied."""
    if call.operation.statistic or not queue.context.target.cpu or size_of(call) < _LEAST_BYTES:
        return None
    views, spans = call.views, list[Span]()
    if all(view.as_bytes() is not None for view in views):
        return None
    for i, view in enumerate(views):
        data = view.data
        if not (data.size and data.flags.aligned and data.dtype.isnative):
            return None
        start, end = reach_of(data.shape, data.strides, data.itemsize)
        spans.append(Span(data.ctypes.data + start, data.ctypes.data + end, [i]))
    spans = _joined(spans)
    return spans if all(_suits(span, queue, call) for span in spans) else None


def run_in_spans(queue: Queue, call: Call, spans: list[Span]) -> None:
    """No output may overlap an input, except element for element."""
    views, written = call.views, []
    for span in spans:
        has_output = max(span.operands) >= len(call.inputs)
        data = span.data(writable=has_output)
        memory = queue.mirror(data, read=True)
        for i in span.operands:
            offset = views[i].data.ctypes.data - span.start
            views[i] = DeviceView.like(views[i], queue, memory, offset)
        written += [(views[span.operands[0]], data)] * has_output
    try:
        launch(queue, call.with_views(views))
        for view, data in written:
            queue.download(view, 0, data)
    except BaseException:
        queue.drain()  # The CPU may still be at work on the arrays.
        raise


def _joined(spans: list[Span]) -> list[Span]:
    """OpenCL's buffers may not share host memory."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start < joined[-1].end:
            joined[-1].end = max(joined[-1].end, span.end)
            joined[-1].operands += span.operands
        else:
            joined.append(span)
    return joined


def _suits(span: Span, queue: Queue, call: Call) -> bool:
    """Outputs must fill theirs: bringing a gap back might undo another thread's writing there."""
    size, sizes = span.end - span.start, {i: call.views[i].data.nbytes for i in span.operands}
    written = sum(each for i, each in sizes.items() if i >= len(call.inputs))
    most = min(_MOST_SPREAD * sum(sizes.values()), queue.context.adapter.limits.max_buffer)
    return written in (0, size) and size <= most
