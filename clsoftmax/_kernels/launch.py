"""Runs a call on a compiling backend: plans it, builds its kernel once, and launches it."""

import logging
import math
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._backends.base import Context, DeviceView, Kernel, Queue, Target
from .._dtypes import FLOAT64, DType
from .._operations import Call, Operation
from .layout import lay_out
from .plan import PACK_BYTES, Plan, Problem, plan
from .render import Variant, render

_log = logging.getLogger("clsoftmax")

# Within this factor of 1, multiplying by 1/temperature is safe in float32.
_ORDINARY_TEMPERATURES = 2.0**60


class _Prepared(NamedTuple):
    plan: Plan
    variant: Variant
    sizes: tuple[int, ...]


def launch(queue: Queue, call: Call, views: Sequence[DeviceView]) -> None:
    """Enqueues `call` on `views`, which are its inputs and then its output."""
    inverse, exponent = _split_inverse(call.temperature)
    signature = (
        call.operation,
        call.axes,
        call.accumulate,
        exponent != 0,
        views[call.operation.lead].shape,
        tuple([(view.dtype, view.strides, view.address % PACK_BYTES) for view in views]),
    )
    target = queue.context.target
    while True:
        prepared = _prepare(target, *signature)
        kernel = _kernel(queue.context, prepared.variant)
        group_size = prepared.plan.geometry.group_size
        if group_size <= kernel.max_group_size:
            break
        # A kernel's own limit may be below the device's, and is known only once it is built.
        target = target.with_max_group_size(kernel.max_group_size)

    _log.debug("plan: %s", prepared.plan)
    real = np.float64 if views[-1].dtype is FLOAT64 else np.float32
    scalars = (*prepared.sizes, exponent, real(inverse))
    queue.launch(kernel, prepared.plan.groups, group_size, views, scalars)


def _split_inverse(temperature: float) -> tuple[float, int]:
    """1 / temperature as (factor, power of two), for cl/common/temperature.cl."""
    if 1 / _ORDINARY_TEMPERATURES <= temperature <= _ORDINARY_TEMPERATURES:
        return 1 / temperature, 0
    mantissa, exponent = math.frexp(temperature)
    return 1 / mantissa, -exponent


@lru_cache(maxsize=1024)
def _prepare(
    target: Target,
    operation: Operation,
    axes: tuple[int, ...],
    accumulate: bool,
    extreme_temperature: bool,
    shape: tuple[int, ...],
    operands: tuple[tuple[DType, tuple[int, ...], int], ...],
) -> _Prepared:
    dtypes, strides, misalignments = zip(*operands, strict=True)
    layout = lay_out(shape, axes, strides, operation.lead)
    chosen = plan(Problem(operation, layout, dtypes, misalignments), target)
    ranks = len(layout.row_dims), len(layout.column_dims)
    variant = Variant(
        target, operation, chosen.geometry, dtypes, *ranks, accumulate, extreme_temperature
    )
    return _Prepared(chosen, variant, layout.sizes)


def _kernel(context: Context, variant: Variant) -> Kernel:
    kernel = context.kernels.get(variant)
    if kernel is None:
        with context.build_lock:
            kernel = context.kernels.get(variant)  # Another thread may have built it meanwhile.
            if kernel is None:
                start = time.perf_counter()
                kernel = context.build(render(variant), variant.operation.name)
                context.kernels[variant] = kernel
                _log.debug("build: %.0f ms", (time.perf_counter() - start) * 1e3)
    return kernel
