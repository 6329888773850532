"""Runs a call on a compiling backend: plans it, builds its kernels once, and launches them."""

import logging
import math
import time
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._backends.base import Context, DeviceView, Kernel, Queue, Target
from .._call import Call
from .._dtypes import FLOAT64, DType
from .._operations import Operation
from .layout import lay_out, lay_out_elements
from .plan import plan
from .plan.model import Problem, Step
from .plan.thresholds import PACK_BYTES
from .render import Variant, render

_log = logging.getLogger("clsoftmax")

# Within this factor of 1, multiplying by 1/temperature is safe in float32.
_ORDINARY_TEMPERATURES = 2.0**60


class _Launch(NamedTuple):
    step: Step
    variant: Variant
    sizes: tuple[int, ...]


def launch(queue: Queue, call: Call) -> None:
    """Enqueues a call whose views are all on the device."""
    inverse, exponent = _split_inverse(call.temperature)
    views, offsets = call.inputs + call.outputs, call.offsets
    signature = (
        call.operation,
        call.axes,
        call.accumulate,
        exponent != 0,
        call.shape,
        tuple([(view.dtype, view.strides, view.address % PACK_BYTES) for view in views]),
        offsets and offsets.dtype,
    )
    launches, kernels, scratch_bytes = _built(queue.context, signature)
    real = np.float64 if views[-1].dtype is FLOAT64 else np.float32

    def enqueue(read: list[DeviceView], written: list[DeviceView], *segments: int) -> None:
        for (step, _, sizes), kernel in zip(launches, kernels, strict=True):
            _log.debug("plan: %s", step)
            scalars = (*sizes, *segments, exponent, real(inverse))
            queue.launch(kernel, step.groups, step.geometry.group_size, read, written, scalars)

    if offsets is None:
        enqueue(call.inputs, call.outputs)
    else:
        with queue.scratch(scratch_bytes) as scratch:
            segments = offsets.shape[0] - 1, offsets.strides[0]
            enqueue([*call.inputs, offsets], [*call.outputs, scratch], *segments)


def _built(context: Context, signature: Any) -> tuple[list[_Launch], list[Kernel], int]:
    target = context.target
    while True:
        launches, scratch_bytes = _prepare(target, *signature)
        kernels = [_kernel(context, each.variant) for each in launches]
        # A kernel's own limit may be below the device's, and is known only once it is built.
        exceeded = [
            kernel.max_group_size
            for kernel, each in zip(kernels, launches, strict=True)
            if kernel.max_group_size < each.step.geometry.group_size
        ]
        if not exceeded:
            return launches, kernels, scratch_bytes
        target = target.with_max_group_size(min(exceeded))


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
    offsets: DType | None = None,
) -> tuple[list[_Launch], int]:
    dtypes, strides, misalignments = zip(*operands, strict=True)
    if operation.elementwise:
        layout = lay_out_elements(shape, strides)
    else:
        layout = lay_out(shape, axes, strides, operation.lead)
    problem = Problem(operation, layout, dtypes, misalignments, segmented=offsets is not None)
    steps, scratch_bytes = plan(problem, target)

    ranks = len(layout.row_dims), len(layout.column_dims)
    common = dtypes, offsets, *ranks, accumulate, extreme_temperature
    launches = [
        _Launch(
            step,
            Variant(target, operation, step.geometry, tuple(step.sizes), *common),
            (*layout.sizes, *step.sizes.values()),
        )
        for step in steps
    ]
    return launches, scratch_bytes


def _kernel(context: Context, variant: Variant) -> Kernel:
    kernel = context.kernels.get(variant)
    if kernel is None:
        with context.build_lock:
            kernel = context.kernels.get(variant)  # Another thread may have built it meanwhile.
            if kernel is None:
                start = time.perf_counter()
                kernel = context.build(render(variant), variant.name)
                context.kernels[variant] = kernel
                _log.debug("build: %.0f ms", (time.perf_counter() - start) * 1e3)
    return kernel
