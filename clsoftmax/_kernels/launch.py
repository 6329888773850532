"""Runs a call on a compiling backend: plans it, builds its kernels once, and launches them."""

import logging
import math
import struct
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from .._backends.base import Context, Kernel, Launch, Queue, Target
from .._call import Call
from .._dtypes import FLOAT64, DType
from .._operations import Operation
from .layout import lay_out, lay_out_elements
from .plan import plan
from .plan.model import Plan, Problem, Step
from .plan.thresholds import PACK_BYTES
from .render import Variant, render

_log = logging.getLogger("clsoftmax")

# Within this factor of 1, multiplying by 1/temperature is safe in float32.
_ORDINARY_TEMPERATURES = 2.0**60


class Program(NamedTuple):
    """A call's launches. They serve any arrays of the same shapes, strides and alignment."""

    steps: list[Step]
    launches: list[Launch]
    scratch_bytes: int
    zeroed: bool

    def runner(self, queue: Queue) -> Callable[[list[Any]], None]:
        """It takes the arrays' places."""
        if self.scratch_bytes:
            return partial(self._run_with_scratch, queue)
        (only,) = self.launches  # Launches hand results on through scratch memory.
        return partial(queue.enqueue, only)

    def _run_with_scratch(self, queue: Queue, places: list[Any]) -> None:
        with queue.scratch_lock:
            scratch = queue.scratch(self.scratch_bytes, self.zeroed)
            places.append(queue.place_of(scratch))
            for each in self.launches:
                queue.enqueue(each, places)


def launch(queue: Queue, call: Call) -> None:
    """Enqueues a call whose views are all on the device."""
    program = program_for(queue.context, call)
    for step in program.steps:
        _log.debug("plan: %s", step)
    views = [*call.inputs, *([call.offsets] if call.offsets else []), *call.outputs]
    with queue.ordering(views):
        program.runner(queue)([queue.place_of(view) for view in views])


def program_for(context: Context, call: Call) -> Program:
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
    planned, layout_sizes, kernels = _built(context, signature)
    segments = (offsets.shape[0] - 1, offsets.strides[0]) if offsets else ()
    real = "d" if views[-1].dtype is FLOAT64 else "f4x"

    launches, read = [], len(call.inputs) + bool(offsets)
    for step, kernel in zip(planned.steps, kernels, strict=True):
        sizes = *layout_sizes, *step.sizes.values(), *segments, exponent
        scalars = struct.pack(f"{len(sizes)}q{real}", *sizes, inverse)  # As cl/kernel.cl has them.
        launches.append(Launch(kernel, step.groups, step.geometry.group_size, scalars, read))
    return Program(planned.steps, launches, planned.scratch_bytes, planned.zeroed)


def _built(context: Context, signature: Any) -> tuple[Plan, tuple[int, ...], list[Kernel]]:
    target = context.target
    while True:
        planned, layout_sizes, variants = _prepare(target, *signature)
        kernels = [_kernel(context, variant) for variant in variants]
        # A kernel's own limit may be below the device's, and is known only once it is built.
        exceeded = [
            kernel.max_group_size
            for kernel, variant in zip(kernels, variants, strict=True)
            if kernel.max_group_size < variant.geometry.group_size
        ]
        if not exceeded:
            return planned, layout_sizes, kernels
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
) -> tuple[Plan, tuple[int, ...], list[Variant]]:
    dtypes, strides, misalignments = zip(*operands, strict=True)
    if operation.elementwise:
        layout = lay_out_elements(shape, strides)
    else:
        layout = lay_out(shape, axes, strides, operation.lead)
    problem = Problem(operation, layout, dtypes, misalignments, offsets is not None, accumulate)
    planned = plan(problem, target)

    ranks = len(layout.row_dims), len(layout.column_dims)
    scratch = bool(planned.scratch_bytes)
    common = dtypes, offsets, scratch, *ranks, accumulate, extreme_temperature
    variants = [
        Variant(target, operation, step.geometry, tuple(step.sizes), *common)
        for step in planned.steps
    ]
    return planned, layout.sizes, variants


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
