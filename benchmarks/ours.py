"""clsoftmax on one device, and the copy that it is measured against."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

import clsoftmax as cs
from clsoftmax._core.views import contiguous_strides

from .cells import Cell
from .measure import Run


class Workspace:
    """Flat arrays that all cells share. A CPU works on the NumPy arrays themselves."""

    def __init__(self, device: cs.Device, inputs: list[Any]) -> None:
        self._device = device
        self._real = np.float64 if inputs[0].itemsize == 8 else np.float32
        self._copy = _COPIES["host" if device.kind == "cpu" else device.backend]
        self._inputs = [self._placed(array) for array in inputs]
        poison = np.full_like(inputs[0], np.nan)
        self._poison = self._placed(poison)
        self._out, self._spare = self._placed(poison.copy()), self._placed(poison.copy())

    def run(self, cell: Cell) -> Run:
        self._copy(self._out, self._poison)
        operands = cell.operands(self._inputs, 0, part)
        operands += map(self._placed, cell.integers)
        flat = self._out
        if cell.real:
            flat = self._placed(np.full(math.prod(cell.out_shape), np.nan, self._real))
        out = part(flat, 0, cell.out_shape)
        return Run(
            lambda: cell.compute(*operands, out=out, device=self._device),
            self._wait,
            lambda start, shape: cs.to_numpy(part(flat, start, shape)),
        )

    def copy(self) -> Run:
        return Run(lambda: self._copy(self._spare, self._inputs[0]), self._wait)

    def _placed(self, array: Any) -> Any:
        return array if self._device.kind == "cpu" else cs.to_device(array, self._device)

    def _wait(self) -> None:
        cs.synchronize(self._device)


def part(flat: Any, start: int, shape: tuple[int, ...]) -> Any:
    if hasattr(flat, "reshape"):
        return flat[start : start + math.prod(shape)].reshape(shape)
    view = flat._view  # The small CUDA array cannot be sliced.
    offset = start * view.dtype.itemsize
    return type(flat)(replace(view, offset=offset, shape=shape, strides=contiguous_strides(shape)))


def _copy_on_host(destination: Any, source: Any) -> None:
    cores = os.cpu_count() or 1
    pieces = (np.array_split(a.reshape(-1).view(np.uint8), cores) for a in (destination, source))
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(np.copyto, *pieces))


def _copy_on_opencl(destination: Any, source: Any) -> None:
    import pyopencl

    pyopencl.enqueue_copy(source.queue, destination.data, source.data)


def _copy_on_cuda(destination: Any, source: Any) -> None:
    queue = source._queue
    with queue.context:
        destination._view.memory.handle.copy_from(source._view.memory.handle, stream=queue._stream)


_COPIES = {"host": _copy_on_host, "opencl": _copy_on_opencl, "cuda": _copy_on_cuda}
