"""The engines of the devices present, and for each strategy a small shape that gets it."""

from dataclasses import replace

from engines import COMPILING, Engine
from walks import Walk

import clsoftmax as cs


def _offers(context, wave):
    """PyOpenCL cannot ask for the list."""
    kernel = f"__attribute__((intel_reqd_sub_group_size({wave}))) kernel void k() {{}}"
    try:
        return bool(context.build(kernel, "k"))
    except cs.DeviceError:
        return False


def _other_waves(device):
    context = Engine(device).context
    own = context.target.wave
    if own == 1 or context.target.ptx:
        return []
    return [wave for wave in (4, 8, 16, 32, 64) if wave != own and _offers(context, wave)]


def _as_gpu(device, wave):
    group = min(max(64, 2 * wave), device.limits.max_group_size)
    gpu = {"cpu": False, "max_group_size": group, "wave": wave, "compute_units": 64}
    return Engine(device, f"gpu-wave{wave}", gpu)


def _engines():
    for device in COMPILING:
        if device.kind != "gpu":
            yield Engine(device, "cpu", {"cpu": True, "compute_units": 1})
        yield _as_gpu(device, Engine(device).context.target.wave)


def _with(engine, **disguise):
    return replace(engine, disguise=engine.disguise | disguise)


def _cpu_walks(engine):
    yield Walk(engine, (70, 10), "slabs")
    yield Walk(engine, (19, 5, 3), "slabs")
    yield Walk(engine, (2, 5, 70), "panels")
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
AT_OTHER_WAVES = [_as_gpu(device, wave) for device in COMPILING for wave in _other_waves(device)]
WALKS = [
    walk
    for engine in ENGINES
    for walk in (_cpu_walks if engine.disguise["cpu"] else gpu_walks)(engine)
]
