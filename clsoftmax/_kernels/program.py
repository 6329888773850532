"""The launches of one call: planned for its shapes, built once, and then only enqueued."""

import logging
import math
import struct
import time
from array import array
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

from .._backends.base import Context, Kernel, Launch, Queue
from .._core.call import AffineIndex
from .._core.errors import BuildError, GroupSizeError, OutOfMemoryError
from .._core.views import Axes, Shape, Strides
from .layout import Layout, lay_out, lay_out_elements
from .plan import plan
from .plan.model import Plan, Problem, Workload
from .render import Variant, parameters_of, render

_log = logging.getLogger("clsoftmax")

# Each is told of every launch, with its program, its step of the plan and its event.
observers: ContextVar[tuple[Callable[..., None], ...]] = ContextVar("observers", default=())


class Program:
    """It serves any arrays of the same shapes, strides and alignment, on one queue."""

    def __init__(
        self,
        queue: Queue,
        work: Workload,
        shapes: Sequence[Shape],
        strides: list[Strides],
        axes: Axes,
        affine: tuple[AffineIndex, ...],
    ) -> None:
        """Each operand has a shape and strides, in elements and with 0 wherever it repeats."""
        self.queue, self.work, self._arrays = queue, work, (shapes, strides, axes, affine)
        self._pack = _packer_for(work)
        self.planned = self._planned()

    def run(self, places: list[Any], temperature: float, parameters: tuple[Any, ...]) -> None:
        """Enqueues the launches, on the arrays at these places."""
        if self.work.operation.extreme_temperature:  # cl/common/temperature.cl explains.
            mantissa, exponent = math.frexp(temperature)
            scalars = self._pack(-exponent, 1 / mantissa, *parameters)
        else:
            scalars = self._pack(0, 1 / temperature, *parameters)

        planned, launches = self.planned
        try:
            if planned.scratch_bytes:
                events = self._enqueue_with_scratch(planned, launches, places, scalars)
            else:  # Launches hand results on through scratch memory, so there is one at most.
                events = [self.queue.enqueue(launches[0], places, scalars)] if launches else []
        except GroupSizeError as refusal:
            self._run_in_smaller_groups(refusal, planned, launches, places, temperature, parameters)
            return

        if observers.get() or _log.isEnabledFor(logging.DEBUG):
            device = self.queue.context.adapter.name
            for step, launch, event in zip(planned.steps, launches, events, strict=True):
                _log.debug("operation: %s; device: %s; plan: %s", self.work.operation, device, step)
                for observe in observers.get():
                    observe(self, step, launch, event)

    def _enqueue_with_scratch(
        self, planned: Plan, launches: list[Launch], places: list[Any], scalars: bytes
    ) -> list[Any]:
        queue = self.queue
        with queue.scratch_lock:
            scratch = queue.scratch(planned.scratch_bytes, planned.zeroed)
            places = [*places, queue.place_of(scratch)]
            return [queue.enqueue(launch, places, scalars) for launch in launches]

    def _run_in_smaller_groups(
        self, refusal: GroupSizeError, planned: Plan, launches: list[Launch], *arguments: Any
    ) -> None:
        kernel, allowed = refusal.launch.kernel, refusal.launch.kernel.max_group_size
        kernel.max_group_size = min(refusal.launch.group_size // 2, allowed)
        self.planned = self._planned()
        # These write results before the last launch, and so may have spoilt their input.
        earlier = planned.steps[: launches.index(refusal.launch)]
        wrote = any(step.geometry.strategy in ("segments/whole", "elements") for step in earlier)
        if wrote and (refusal.in_place or self.work.accumulate):
            raise refusal
        try:
            self.run(*arguments)
        except OutOfMemoryError:  # So the size of the groups was not the cause.
            kernel.max_group_size, self.planned = allowed, (planned, launches)
            raise

    def _planned(self) -> tuple[Plan, list[Launch]]:
        """A kernel's limit on its groups may be below the device's, and shows once it is built."""
        context, work = self.queue.context, self.work
        first_written = len(work.operation.inputs)
        if all(0 in shape for shape in self._arrays[0][first_written:]):  # Every result is empty.
            return Plan([]), []
        layout, sizes, names = _laid_out(work, *self._arrays)
        shapes, _, axes, affine = self._arrays
        window = affine[names.index("window")].start if work.operation.windowed else 0
        listed = shapes[work.looked_up[0]][axes[0]] if work.operation.looks_up else 0
        problem, target, failure = Problem(work, layout, window, listed), context.target, None
        while True:
            planned, launches = plan(problem, target), []
            common = planned.scratch_bytes > 0, names, len(layout.row_dims), len(layout.column_dims)
            for geometry, groups, own in planned.steps:
                variant = target, work.computation, geometry, (*own,), *common
                kernel = context.kernels.get(variant) or _built(context, Variant(*variant))
                if kernel.max_group_size < geometry.group_size:
                    break
                packed = array("q", [*sizes, *own.values()]).tobytes()
                launches.append(Launch(kernel, groups, geometry.group_size, packed, first_written))
            else:
                return planned, launches
            failure = failure or (kernel.message if isinstance(kernel, _FailedBuild) else None)
            if isinstance(kernel, _FailedBuild) and target.subgroups:  # The likelier cause.
                target = target._replace(subgroups=False)
            elif kernel.max_group_size:
                target = target.with_max_group_size(kernel.max_group_size)
            else:
                raise BuildError(failure)


def _laid_out(
    work: Workload, shapes: Sequence[Shape], strides: list[Strides], axes: Axes, affine: Any
) -> tuple[Layout, list[int], tuple[str, ...]]:
    """Also gives the sizes that kernels take, as render.py lists them, and the indices' names."""
    shape, sizes, names = shapes[work.operation.lead], [], []
    for index in affine:
        strides = [*strides, index.steps]
        sizes.append(index.start)
        names.append(index.name)
    for i in work.looked_up:
        is_list = work.operation.operands[i].is_list
        axis = axes[0] if is_list else 0
        sizes += shapes[i][axis], strides[i][axis]
        if not is_list:
            strides = [*strides[:i], (0,) * len(shape), *strides[i + 1 :]]
    if work.operation.statistic:
        layout = lay_out(shape, axes, strides, work.operation.lead)
    else:
        layout = lay_out_elements(shape, strides, [*work.element_outputs, work.operation.lead][0])
    return layout, layout.sizes() + sizes, (*names,)


@cache
def _packer_for(work: Workload) -> Callable[..., bytes]:
    """Packs a call's scalars as the C compiler lays them out."""
    real = work.computation.real.storage.char
    codes = ["q" if each.is_integer else real for each in parameters_of(work.operation)]
    return struct.Struct("".join(codes) + "0q").pack


@dataclass
class _FailedBuild:
    """It stands in for its kernel, so that a slow failure is not repeated in every call."""

    message: str
    max_group_size: int
    source: str = ""


def _built(context: Context, variant: Variant) -> Kernel:
    with context.build_lock:
        if variant not in context.kernels:  # Another thread may have built it meanwhile.
            start = time.perf_counter()
            try:
                context.kernels[variant] = context.build(render(variant), variant.name)
            except BuildError as error:
                # Compilers other than NVIDIA's may fail where a group's registers do not fit.
                worth_a_try = 0 if variant.target.ptx else variant.geometry.group_size // 2
                context.kernels[variant] = _FailedBuild(str(error), worth_a_try)
            _log.debug("build: %.0f ms", (time.perf_counter() - start) * 1e3)
        return context.kernels[variant]
