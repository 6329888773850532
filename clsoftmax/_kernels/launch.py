"""Runs a call on a compiling backend: plans it, builds its kernels once, and launches them."""

import ctypes
import logging
import math
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

from .._backends.base import Context, DeviceView, Kernel, Launch, Queue, Target
from .._backends.forks import claim_drivers
from .._call import Call
from .._dtypes import FLOAT64, DType
from .._errors import BuildError, GroupSizeError, OutOfMemoryError
from .._operands import Operand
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
        claim_drivers()
        with queue.scratch_lock:
            scratch = queue.scratch(self.scratch_bytes, self.zeroed)
            places.append(queue.place_of(scratch))
            for each in self.launches:
                queue.enqueue(each, places)


@dataclass
class _FailedBuild:
    """It stands in for its kernel, so that a slow failure is not repeated in every call."""

    message: str
    max_group_size: int


def launch(queue: Queue, call: Call) -> None:
    """Enqueues a call whose views are all on the device, in smaller groups if it must."""
    program = program_for(queue.context, call)
    for step in program.steps:
        _log.debug("plan: %s", step)
    views = [*call.inputs, *([call.offsets] if call.offsets else []), *call.outputs]
    try:
        with queue.ordering(views):
            program.runner(queue)([queue.place_of(view) for view in views])
    except GroupSizeError as error:
        kernel, allowed = error.launch.kernel, error.launch.kernel.max_group_size
        kernel.max_group_size = error.launch.group_size // 2
        if _has_spoilt_its_input(call, program, error.launch):
            raise
        try:
            launch(queue, call)
        except OutOfMemoryError:  # So the size of the groups was not the cause.
            kernel.max_group_size = allowed
            raise


def _has_spoilt_its_input(call: Call, program: Program, refused: Launch) -> bool:
    """Only segments write results before their last launch."""
    earlier = program.steps[: program.launches.index(refused)]
    wrote = any(step.geometry.strategy == "segments/whole" for step in earlier)
    return wrote and (call.accumulate or any(map(call.outputs[0].is_at, call.inputs)))


def program_for(context: Context, call: Call) -> Program:
    inverse, exponent = _split_inverse(call.temperature)
    pairs, offsets = zip(call.operation.operands, call.views, strict=True), call.offsets
    signature = (
        call.operation,
        call.axes,
        call.accumulate,
        exponent != 0,
        call.shape,
        tuple([(v.dtype, _strides(call, each, v), v.address % PACK_BYTES) for each, v in pairs]),
        offsets and offsets.dtype,
        tuple([(ramp.name, ramp.steps) for ramp in call.ramps]),
    )
    planned, layout_sizes, kernels = _built(context, signature)
    own_sizes, reals = [*_own_sizes(call), exponent], _reals(call, inverse)

    launches, read = [], len(call.inputs) + bool(offsets)
    for step, kernel in zip(planned.steps, kernels, strict=True):
        sizes = *layout_sizes, *step.sizes.values(), *own_sizes
        scalars = struct.pack(f"{len(sizes)}q", *sizes) + reals  # As cl/kernel.cl has them.
        launches.append(Launch(kernel, step.groups, step.geometry.group_size, scalars, read))
    return Program(planned.steps, launches, planned.scratch_bytes, planned.zeroed)


def _strides(call: Call, operand: Operand, view: DeviceView) -> tuple[int, ...]:
    if operand.is_table:
        return (0,) * len(call.shape)
    if operand.broadcasts:
        return tuple([0 if n == 1 else s for n, s in zip(view.shape, view.strides, strict=True)])
    return view.strides


def _own_sizes(call: Call) -> list[int]:
    """In the order in which render.py names them."""
    sizes = [ramp.start for ramp in call.ramps]
    if call.offsets:
        sizes += call.offsets.shape[0], call.offsets.strides[0]
    if call.loss:
        sizes += call.loss.classes, call.loss.ignore_index
    inputs = zip(call.operation.inputs, call.inputs, strict=True)
    return sizes + [view.strides[0] for operand, view in inputs if operand.is_table]


def _reals(call: Call, inverse_temperature: float) -> bytes:
    reals = [inverse_temperature]
    if loss := call.loss:
        smoothing = loss.label_smoothing
        reals += 1 - smoothing, smoothing / max(loss.classes, 1), loss.z_loss, loss.scale
    scalar = ctypes.c_double if call.outputs[0].dtype is FLOAT64 else ctypes.c_float
    packed = bytes((scalar * len(reals))(*reals))
    return packed + bytes(-len(packed) % 8)


def _built(context: Context, signature: Any) -> tuple[Plan, tuple[int, ...], list[Kernel]]:
    target, failures = context.target, []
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
        failures += [kernel.message for kernel in kernels if isinstance(kernel, _FailedBuild)]
        if not min(exceeded):
            raise BuildError(failures[0])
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
    ramps: tuple[tuple[str, tuple[int, ...]], ...] = (),
) -> tuple[Plan, tuple[int, ...], list[Variant]]:
    dtypes, strides, misalignments = zip(*operands, strict=True)
    if operation.elementwise:
        layout = lay_out_elements(shape, strides)
    else:
        layout = lay_out(shape, axes, [*strides, *(steps for _, steps in ramps)], operation.lead)
    problem = Problem(operation, layout, dtypes, misalignments, offsets is not None, accumulate)
    planned = plan(problem, target)

    ranks = len(layout.row_dims), len(layout.column_dims)
    scratch = bool(planned.scratch_bytes)
    ramp_names = tuple([name for name, _ in ramps])
    common = dtypes, offsets, ramp_names, scratch, *ranks, accumulate, extreme_temperature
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
                kernel = context.kernels[variant] = _build(context, variant)
                _log.debug("build: %.0f ms", (time.perf_counter() - start) * 1e3)
    return kernel


def _build(context: Context, variant: Variant) -> Kernel:
    try:
        return context.build(render(variant), variant.name)
    except BuildError as error:
        # Compilers other than NVIDIA's may fail where a group's registers do not fit.
        worth_a_try = 0 if variant.target.ptx else variant.geometry.group_size // 2
        return _FailedBuild(str(error), worth_a_try)
