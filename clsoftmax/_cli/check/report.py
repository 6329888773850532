"""What `softmax --report` adds to a check: versions, a device's description, and its speed."""

import math
import platform
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

import clsoftmax as cs

from ..._runtime.devices import adapter_of
from .self_test import disagreement, random_logits

_MOST_BYTES = 256 * 2**20  # Of an array. It is several times any cache.
_ROUNDS, _ROUND_SECONDS = 5, 0.02


class _Case(NamedTuple):
    name: str
    shape: tuple[int, ...]  # Less axis 0, which fills the array.
    function: Callable[..., Any]
    moved: float = 1  # The least bytes that it must read and write, over those of a copy.


def _loss_gradient(x: Any, **where: Any) -> Any:
    return cs.cross_entropy_with_grad(x, np.zeros(len(x), np.int32), reduction="sum", **where)[1]


_CASES = [
    *(_Case(f"softmax of {n}", (n,), cs.softmax) for n in (10, 128, 1000, 4096, 50257, 262144)),
    _Case("softmax across 32", (32, 4096), partial(cs.softmax, axis=1)),
    _Case("causal softmax of 1024", (1024, 1024), partial(cs.softmax, causal=True), moved=0.75),
    _Case("loss and gradient of 32000", (32000,), _loss_gradient),
    _Case("gelu", (4096,), partial(cs.activate, activation="gelu")),
]


def versions() -> str:
    packages = [f"{name} {version(name)}" for name in ("pyopencl", "numpy", "mako")]
    system = f"Python {platform.python_version()} on {platform.platform()}"
    return ", ".join([f"clsoftmax {cs.__version__}", *packages, system])


def described(device: cs.Device) -> Iterator[str]:
    """For an OpenCL device, as are the speeds."""
    adapter: Any = adapter_of(device)
    reported = adapter.device
    yield f"{reported.platform.name}, {reported.version.strip()}, driver {reported.driver_version}"
    yield str(device.limits)
    yield str(adapter.target)


def speeds(device: cs.Device) -> Iterator[tuple[str, str | None]]:
    """Each is a line of a table, and what was wrong with its result, if anything."""
    import pyopencl as cl

    size = min(_MOST_BYTES, device.limits.max_buffer, device.limits.memory // 8)
    yield f"share of a copy's speed, on {size >> 20} MiB", None
    for dtype in np.float32, np.float16:
        values = np.resize(random_logits((2**20 + 1,), dtype), size // np.dtype(dtype).itemsize)
        source = cs.to_device(values, device)
        for name, shape, function, moved in _CASES:
            count = values.size - values.size % math.prod(shape)
            x = source[:count].reshape(-1, *shape)
            out = cs.to_device(np.full(x.shape, np.nan, dtype), device)
            with cs.record() as launches:
                function(x, out=out)
            ends = [0, len(x) - 1]
            given = values[:count].reshape(x.shape)[ends].astype(np.float64)
            found = np.stack([out[i].get() for i in ends])
            wrong = disagreement(found, function(given, device="numpy"), cancels=False)

            copy = partial(cl.enqueue_copy, x.queue, out.data, source.data, byte_count=x.nbytes)
            copying, computing = _seconds(device, copy, partial(function, x, out=out))
            walks = ", ".join(dict.fromkeys(each.strategy for each in launches))
            figures = f"{moved * copying / computing:5.0%} of {2e-9 * x.nbytes / copying:.0f} GB/s"
            yield f"  {name:27} {dtype.__name__} {figures}  {walks}", wrong


def _seconds(device: cs.Device, *calls: Callable[[], object]) -> list[float]:
    """They take turns, so that any drift in the device's clock is shared."""

    def timed(call: Callable[[], object], repeats: int) -> float:
        cs.synchronize(device)
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        cs.synchronize(device)
        return (time.perf_counter() - start) / repeats

    repeats = [math.ceil(_ROUND_SECONDS / timed(call, 1)) for call in calls]
    rounds = [[*map(timed, calls, repeats)] for _ in range(_ROUNDS)]
    return [*map(statistics.median, zip(*rounds, strict=True))]
