"""For each strategy, a shape and a description of a device that lead to it."""

from contextlib import contextmanager
from typing import NamedTuple

import pytest
from engines import COMPILING, SMALL_GPU, Engine

from clsoftmax._kernels.plan import thresholds

# So many units that a row's chunks seem to run together, and so few that they do not.
EXCHANGING = SMALL_GPU | {"compute_units": 64, "local_memory": 48 * 1024}
SWEEPING = SMALL_GPU | {"compute_units": 1, "local_memory": 32 * 1024}

# The disguise, a shape whose rows lie along axis 1, and the strategy that it gets.
GPU_WALKS = {
    "slabs": (SMALL_GPU, (301, 11), "slabs"),
    "slabs across": (SMALL_GPU, (9, 11, 9), "slabs"),
    "packs across": (SMALL_GPU, (2, 12, 264), "registers"),
    "exchange": (EXCHANGING, (9, 40001), "exchange"),
    "exchange across": (EXCHANGING | {"max_group_size": 128}, (2, 2900, 24), "exchange"),
    "sweeps": (SWEEPING, (9, 40001), "sweeps/gather"),
    "sweeps across": (SWEEPING, (2, 1500, 24), "sweeps/gather"),
}

KEPT_BYTES = 128 * 1024

# A shape whose rows lie along axis 1, and its strategy without streaming and with it.
CPU_WALKS = {
    "short": ((1001, 10), "slabs", "slabs"),
    "few interleaved": ((70, 7, 9), "slabs", "slabs"),
    "many interleaved": ((2, 21, 700), "panels", "panels"),
    "few vectors": ((301, 59), "batches", "batches"),
    "one block": ((37, 1001), "rows", "streamed_rows"),
    "kept": ((37, 9001), "rows", "streamed_rows"),
    "too long to keep": ((9, KEPT_BYTES // 4 + 1), "rows", "streamed_rows"),
    "long across": ((2, 3000, 90), "rows", "rows"),
}


class Walk(NamedTuple):
    engine: Engine
    shape: tuple[int, ...]
    strategy: str
    streaming: bool = False
    name: str = ""

    def __str__(self):
        shape = "x".join(map(str, self.shape))
        return f"{self.engine}-{self.strategy}-{shape}{'-streaming' * self.streaming}"

    @contextmanager
    def taken(self):
        with pytest.MonkeyPatch.context() as patch, self.engine.disguised():
            if self.streaming:
                patch.setattr(thresholds, "MIN_STREAMED_BYTES", 0)
            if self.strategy.startswith("bands"):
                patch.setattr(thresholds, "MIN_BANDED_BYTES", 0)
            yield self


def _every_walk():
    on_gpus = GPU_WALKS | {
        "ragged": (SMALL_GPU, (9, 1001), "registers"),
        "scalars across": (SMALL_GPU, (2, 12, 263), "registers"),
        # So narrow that a loss's larger statistics fit too.
        "exchange across": (EXCHANGING | {"max_group_size": 128}, (3, 2900, 8), "exchange"),
    }
    for device in COMPILING:
        for name, (disguise, shape, strategy) in on_gpus.items():
            yield Walk(Engine(device, "gpu", disguise), shape, strategy, name=name)
        if device.kind == "cpu":
            small = {"local_memory": min(device.limits.local_memory, 2 * KEPT_BYTES)}
            cpu, many_cores = (Engine(device, "cpu", small | {"compute_units": n}) for n in (2, 16))
            for name, (shape, strategy, streamed) in CPU_WALKS.items():
                yield Walk(cpu, shape, strategy, name=name)
                if streamed in ("batches", "streamed_rows"):
                    yield Walk(cpu, shape, streamed, streaming=True, name=f"{name} streaming")
            for name, shape in ("sweeps", (8, 140001)), ("sweeps across", (1, 9001, 9)):
                yield Walk(many_cores, shape, "sweeps/gather", name=name)
            yield Walk(cpu, (17, 267, 45), "bands/whole", name="bands")
            yield Walk(cpu, (2, 301, 1100), "bands/gather", name="bands in chunks")


EVERY_WALK = list(_every_walk())
