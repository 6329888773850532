"""The engines of the devices present, and for each strategy a small shape that gets it."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

import pytest
from engines import COMPILING, Engine
from walks import Walk

from clsoftmax._kernels import program
from clsoftmax._kernels.render import render

# Intel's CPU runtime takes any width of subgroup, and so plays each vendor's way to merge lanes.
_AS_INTEL = {"wave": 8, "subgroups": True}
_AT_WIDTHS = {
    4: {"subgroups": True},
    16: _AS_INTEL | {"few_registers": True},
    32: {"wave": 32},
    64: {"subgroups": True},
}


@dataclass(frozen=True)
class AtWidth(Engine):
    """Its kernels ask for one width of subgroup."""

    width: int = 8

    @contextmanager
    def disguised(self, **more):
        asking = f"__kernel __attribute__((intel_reqd_sub_group_size({self.width})))"
        with pytest.MonkeyPatch.context() as patch, super().disguised(**more):
            patch.setattr(program, "render", lambda each: render(each).replace("__kernel", asking))
            patch.setattr(self.context, "kernels", _KERNELS.setdefault(self.width, {}))
            yield self


_KERNELS = {}


def _is_intels_cpu(device):
    is_cpu = (device.backend, device.kind) == ("opencl", "cpu")
    return is_cpu and "cl_intel_required_subgroup_size" in Engine(device).context.device.extensions


def _as_gpu(device, group=64):
    group = min(group, device.limits.max_group_size)
    return {"cpu": False, "max_group_size": group, "compute_units": 64, "local_on_chip": True}


def _at_width(device, width, traits):
    return AtWidth(device, f"gpu-width{width}", _as_gpu(device, max(64, 2 * width)) | traits, width)


def _engines():
    for device in COMPILING:
        if device.kind != "gpu":
            yield Engine(device, "cpu", {"cpu": True, "compute_units": 1})
        if _is_intels_cpu(device):
            yield _at_width(device, 8, _AS_INTEL)
        else:
            yield Engine(device, "gpu", _as_gpu(device))


def _with(engine, **disguise):
    return replace(engine, disguise=engine.disguise | disguise)


def _cpu_walks(engine):
    yield Walk(engine, (70, 10), "slabs")
    yield Walk(engine, (19, 5, 3), "slabs")
    yield Walk(engine, (2, 5, 70), "panels")
    yield Walk(engine, (1, 259, 37), "bands")
    yield Walk(engine, (21, 37), "batches")
    yield Walk(engine, (21, 37), "batches", streaming=True)
    yield Walk(engine, (3, 4201), "rows")
    yield Walk(engine, (1, 2100, 5), "rows")
    if engine.device.limits.local_memory >= 2**15:  # It keeps a block of terms.
        yield Walk(engine, (3, 4201), "streamed_rows", streaming=True)
    yield Walk(_with(engine, compute_units=16), (3, 601), "sweeps")
    yield Walk(_with(engine, compute_units=16), (1, 2100, 5), "sweeps")


def gpu_walks(engine):
    group = engine.disguise["max_group_size"]
    if group == 1:
        shapes = {
            "slabs": [(9, 5), (5, 5, 3)],
            "registers": [(5, 16), (3, 31), (2, 5, 4)],
            "exchange": [(3, 101), (2, 31, 132)],
            "sweeps": [(3, 1001), (2, 300, 4)],
        }
    else:
        shapes = {
            "slabs": [(group + 5, 11), (5, 11, 3)],
            "registers": [(5, 64), (3, 9 * group + 3), (2, 5, 132), (2, 12, 263)],
            "exchange": [(2, 140 * group + 1), (1, 35 * group + 1, 4)],
            "sweeps": [(2, 35 * group + 1), (1, 9 * group + 1, 4)],
        }
    cramped = _with(engine, compute_units=1, local_memory=128 * group)  # No exchange fits.
    for strategy, of_strategy in shapes.items():
        walker = cramped if strategy == "sweeps" else engine
        yield from (Walk(walker, shape, strategy) for shape in of_strategy)


ENGINES = list(_engines())
AT_OTHER_WIDTHS = [
    _at_width(device, *each)
    for device in filter(_is_intels_cpu, COMPILING)
    for each in _AT_WIDTHS.items()
]
WALKS = [
    walk
    for engine in ENGINES
    for walk in (_cpu_walks if engine.disguise["cpu"] else gpu_walks)(engine)
]
