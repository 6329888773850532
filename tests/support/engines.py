"""Every way that this machine can run a kernel, and a checked way to call each."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pyopencl.array
import pytest
from reference import REDUCING, assert_right

import clsoftmax as cs
from clsoftmax._runtime.devices import adapter_of, spelling_of
from clsoftmax._runtime.dispatch import host_calls

POISON = -777.0
GUARD = 64  # Elements on either side of an output.

# Small groups keep the strategies' thresholds low, and so the tests quick.
SMALL_GPU = {"cpu": False, "max_group_size": 64}
LARGE_GPU = {"cpu": False, "max_group_size": 1024, "group_registers": 65536}
WITHOUT_VENDOR_FEATURES = {"wave": 1, "ptx": 0, "max_group_size": 256, "group_registers": 0}


def flag_for(device):
    return f"--device={spelling_of(device)}"


@dataclass(frozen=True)
class Engine:
    """A device, perhaps described to the planner as another kind."""

    device: cs.Device
    label: str = "native"
    disguise: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.device.backend}{self.device.index}-{self.label}"

    @property
    def on_a_cpu_driver(self):
        return self.device.kind == "cpu" and self.device.backend != "numpy"

    @property
    def on_pocl(self):
        return self.on_a_cpu_driver and "PoCL" in self.context.device.platform.version

    @property
    def context(self):
        return adapter_of(self.device).own_queue().context

    @contextmanager
    def disguised(self, **more):
        if self.device.backend == "numpy":
            yield self
            return
        before = self.context.target
        target = before._replace(**self.disguise | more)
        limit = min(target.max_group_size, self.device.limits.max_group_size)
        self._describe(target.with_max_group_size(limit))
        try:
            yield self
        finally:
            self._describe(before)

    def _describe(self, target):
        self.context.target = target
        self.context.prepared.clear()
        host_calls.clear()

    def require(self, dtype):
        adapter = adapter_of(self.device)
        if dtype == np.float64 and adapter and not adapter.limits.float64:
            pytest.skip("the device has no float64")

    def place(self, view):
        """Uploads the array that `view` is part of. Returns that, and the same view of it."""
        base = view if view.base is None else view.base
        flat = base.ravel("K").view(view.dtype)
        whole = cs.to_device(flat, self.device)
        return whole, self.laid_out(whole, view, view.ctypes.data - flat.ctypes.data)

    def laid_out(self, whole, view, offset=0):
        """An array on the device, seen with the shape and strides of `view`."""
        if self.device.backend == "numpy":
            return np.ndarray(view.shape, view.dtype, whole, offset, view.strides)
        if self.device.backend == "opencl":
            layout = {"data": whole.base_data, "offset": offset, "strides": view.strides}
            return pyopencl.array.Array(whole.queue, view.shape, view.dtype, **layout)
        strides = tuple(stride // view.itemsize for stride in view.strides)
        part = replace(whole._view, offset=offset, shape=view.shape, strides=strides)
        return type(whole)(part)

    def run(self, function, inputs, out):
        """`function(*inputs, out=out)`, into poisoned device memory, with all else unchanged."""
        self.require(out.dtype)
        placed = [self.place(array) for array in inputs]
        before = [cs.to_numpy(whole).tobytes() for whole, _ in placed]
        out_whole, out_part = self.place(out)

        arguments = [part for _, part in placed]
        assert function(*arguments, out=out_part, device=self.device) is out_part

        assert [cs.to_numpy(whole).tobytes() for whole, _ in placed] == before
        out[...] = cs.to_numpy(out_part)
        base = out if out.base is None else out.base
        assert cs.to_numpy(out_whole).tobytes() == base.ravel("K").tobytes(), "a stray write"
        return out

    def call(self, name, inputs, axis=-1, *, out=None, **options):
        if out is None:
            lead = inputs[name.removesuffix("_backward") in REDUCING and name.endswith("_backward")]
            shape = (
                np.broadcast_to(0, lead.shape).any(axis).shape if name in REDUCING else lead.shape
            )
            wider = name == "entropy" and lead.itemsize == 2
            out = poisoned(shape, options.get("dtype") or (np.float32 if wider else lead.dtype))
        return self.run_with(getattr(cs, name), inputs, out, axis=axis, **options)

    def run_with(self, function, inputs, out, **options):
        """As `run`, with the arrays among the options on the device too."""
        arrays = {name: a for name, a in options.items() if isinstance(a, np.ndarray)}

        def call(*placed, **where):
            placed_options = dict(zip(arrays, placed[len(inputs) :], strict=True))
            return function(*placed[: len(inputs)], **options | placed_options, **where)

        return self.run(call, [*inputs, *arrays.values()], out)

    def check(self, name, inputs, axis=-1, *, out=None, temperature=1.0, **options):
        result = self.call(name, inputs, axis, out=out, temperature=temperature, **options)
        assert_right(name, result, inputs, axis, temperature)
        return result

    def call_in_place(self, name, inputs, axis=-1):
        """The result takes the place of the last input."""
        arrays = [cs.to_device(array, self.device) for array in inputs]
        getattr(cs, name)(*arrays, axis, out=arrays[-1], device=self.device)
        return cs.to_numpy(arrays[-1])

    def check_in_place(self, name, inputs, axis=-1):
        assert_right(name, self.call_in_place(name, inputs, axis), inputs, axis)


class FromTheHost(Engine):
    def place(self, view):
        return Engine(cs.get_device("numpy")).place(view)


def poisoned(shape, dtype):
    size = int(np.prod(shape))
    return np.full(size + 2 * GUARD, POISON, dtype)[GUARD : GUARD + size].reshape(shape)


DEVICES = cs.devices()
COMPILING = [device for device in DEVICES if device.backend != "numpy"]
OPENCL = [device for device in DEVICES if device.backend == "opencl"]
CUDA = [device for device in DEVICES if device.backend == "cuda"]

ENGINES = [Engine(device) for device in DEVICES]
ENGINES += [Engine(d, "as-gpu", SMALL_GPU) for d in OPENCL if d.kind == "cpu"]
ENGINES += [Engine(d, "portable", WITHOUT_VENDOR_FEATURES) for d in OPENCL if d.kind == "gpu"]
