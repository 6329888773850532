"""The scratch memory that a queue keeps between calls."""

import numpy as np
import pytest
from engines import COMPILING

from clsoftmax._backends.scratch import KeptScratch
from clsoftmax._runtime.devices import adapter_of


@pytest.mark.parametrize("device", COMPILING, ids=lambda d: f"{d.backend}{d.index}")
def test_zeroed_scratch_is_zero_whatever_came_before(device):
    queue = adapter_of(device).own_queue()
    kept, rng = KeptScratch(queue), np.random.default_rng(0)
    for size in (2 ** rng.uniform(2, 18, 200)).astype(int).tolist():
        zeroed = bool(rng.integers(4))
        view = kept.take(size, zeroed)
        assert view.shape[0] >= size
        assert view.address % 16 == 0
        if zeroed:
            found = np.ones(size, np.uint8)
            queue.download(view, view.offset, found)
            assert not found.any()
        queue.write(view.memory, np.full(view.offset + size, 255, np.uint8))
