"""A call on a device's arrays, prepared for their shapes. Every microsecond here shows."""

from typing import Any

import numpy as np

from .._arrays import view_of
from .._arrays.kind import Signature, element_strides
from .._backends.forks import claim_drivers
from .._core.dtypes import DType
from .._core.overlap import clashes
from .._core.views import (
    DeviceView,
    Shape,
    Strides,
    broadcast_strides,
    contiguous_strides,
    reach_of,
)
from .._host.staging import narrowed_for
from .._kernels.program import Program
from .shapes import fit, shape_of
from .spec import CallSpec, views_of
from .values import check_values


class DeviceCall:
    """Its arrays are all of one kind, on one queue, and have quick signatures.

    It appends the new results to the `arrays` that it is given, and returns them from there.
    """

    def __init__(self, spec: CallSpec, views: Any, signatures: list[Signature]) -> None:
        claim_drivers()
        operation, shapes, strides = spec.operation, [], []
        for i, (queue, extents, steps, *_) in enumerate(signatures):
            shape = (*map(int, extents),)  # PyOpenCL keeps NumPy's integers, which overflow.
            if queue and not views and spec.kinds[i].counts_bytes:
                steps = element_strides(spec.names[i], shape, steps, spec.dtypes[i])
            shapes.append(shape)
            strides.append(steps)

        lead, self._makers = (shapes[operation.lead], strides[operation.lead]), []
        for operand, dtype in spec.new:
            shape = shape_of(operand, spec, shapes)
            alike = operand.per_element and not operation.statistic
            steps, make = spec.kind.maker(spec.queue, shape, dtype, lead, alike)
            shapes.append(shape)
            strides.append(steps)
            self._makers.append(make)

        axes, affine = fit(spec, shapes, strides)
        for i in spec.sent:
            strides[i] = broadcast_strides(shapes[i], contiguous_strides(shapes[i]))
        if spec.outs:
            self._may_overlap = [(o, i) for o in spec.outs for i in range(o) if i not in spec.sent]
            self._safe_distance = 2 * max(map(_bytes_spanned, shapes, strides, spec.dtypes))
        self._spec, self._shape, self._shapes = spec, lead[0], shapes
        self._place = spec.kind.place
        self._program = Program(spec.queue, spec.workload, shapes, strides, axes, affine)

    def run(self, arrays: list[Any], views: Any, temperature: float, parameters: Any) -> Any:
        spec = self._spec
        if spec.outs:
            self._prepare_outs(arrays, views)
        for make in self._makers:
            arrays.append(make(arrays[spec.like]))
        self._program.run([*map(self._place, arrays)], temperature, parameters)
        return arrays[spec.results]

    def _prepare_outs(self, arrays: list[Any], views: Any) -> None:
        """Refuses one that overlaps an input in part. Most lie too far off to need a close look."""
        spec = self._spec
        for out, other in self._may_overlap:
            must_be_apart = (other, out) in spec.apart
            if arrays[out] is arrays[other] and not must_be_apart:
                continue
            if views or spec.kind.distance(arrays[other], arrays[out]) < self._safe_distance:
                views = views or views_of(spec.operation, spec.options, arrays)
                if must_be_apart:
                    spec.check_outs_are_apart(views)
                elif clashes(views[out], views[other]):
                    name, source = spec.names[out], spec.names[other]
                    raise ValueError(
                        f"{name} overlaps {source} in part; it must be {source} itself, or apart"
                    )
        for out in spec.outs:
            spec.kinds[out].before_writing(spec.names[out], arrays[out])


class MixedCall(DeviceCall):
    """Some of its arrays must be sent from the host, or put in order with the call's queue."""

    def run(self, arrays: list[Any], views: Any, temperature: float, parameters: Any) -> Any:
        spec, queue = self._spec, self._spec.queue
        if not (views or spec.is_uniform):
            views = views_of(spec.operation, spec.options, arrays)
        sent = {i: self._sent(i, views[i] if views else view_of("", arrays[i])) for i in spec.sent}
        if spec.outs:
            self._prepare_outs(arrays, views)
        for make in self._makers:
            arrays.append(make(arrays[spec.like]))

        if not views:
            place, place_of = self._place, queue.place_of
            places = [place_of(sent[i]) if i in sent else place(a) for i, a in enumerate(arrays)]
            self._program.run(places, temperature, parameters)
        else:
            views += [view_of("out", array) for array in arrays[len(views) :]]
            views = [sent.get(i, view) for i, view in enumerate(views)]
            with queue.ordering(views):
                self._program.run([*map(queue.place_of, views)], temperature, parameters)
        return arrays[spec.results]

    def _sent(self, i: int, view: Any) -> DeviceView:
        spec, queue, view = self._spec, self._spec.queue, view.reshaped(self._shapes[i])
        real = spec.workload.computation.real
        check_values(spec.operation.inputs[i], view, self._shape, spec.axes, real)
        view = narrowed_for(queue, view)
        data = np.asarray(view.data, view.dtype.storage).tobytes()
        return DeviceView.flat(queue, queue.send(data) if data else queue.allocate(0), len(data))


def _bytes_spanned(shape: Shape, strides: Strides, dtype: DType) -> int:
    start, end = reach_of(shape, strides, 1)
    return (end - start) * dtype.itemsize
