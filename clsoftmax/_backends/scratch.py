"""Scratch memory that a queue keeps, since a new allocation can cost more than a kernel."""

from .._core.dtypes import UINT8
from .._core.views import WIDEST_ACCESS, DeviceView
from .base import Queue

_LEAST_BYTES = 2**16


class KeptScratch:
    """For one call at a time, whose launches are enqueued before the next call takes any."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._block: DeviceView | None = None
        self._used = 0  # The rest of the block holds zeros.

    def take(self, size: int, zeroed: bool) -> DeviceView:
        size += -size % WIDEST_ACCESS
        block = self._block
        if block is None or block.shape[0] < size:
            block = self._queue.new_scratch(max(size, _LEAST_BYTES))
            self._used, self._block = block.shape[0], block
        if not zeroed:
            self._used = max(self._used, size)
            return block

        # Clearing costs as much as a launch, so small calls take turns along the block.
        if self._used + size > block.shape[0]:
            self._queue.clear(block)
            self._used = 0
        start, self._used = self._used, self._used + size
        return DeviceView(
            block.queue, block.memory, start, (size,), (1,), UINT8, True, block.tracker
        )
