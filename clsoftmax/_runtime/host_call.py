"""A call on host arrays, prepared for their shapes: checked, and with its device chosen."""

import logging
from itertools import product
from math import prod
from typing import Any

from .._arrays import NUMPY, untraced
from .._core.call import Call
from .._core.errors import DeviceError, first_line
from .._core.overlap import share_memory
from .._core.views import HostView, contiguous_strides
from .._host import routing
from .._host.numpy import takes_shortcut
from .devices import pyopencl_ctx, spec_or_default
from .placement import queue_for_host_data, warn_of_fallback
from .shapes import fit, shape_of
from .spec import CallSpec, views_of
from .values import check_values

_log = logging.getLogger("clsoftmax")

# With no device named, host arrays with fewer values than this run on NumPy.
MIN_DEVICE_VALUES = 2**15
MIN_DEVICE_VALUES_WITH_SHORTCUT = 2**18


class HostCall:
    def __init__(self, spec: CallSpec, arrays: list[Any], views: Any, temperature: float) -> None:
        operation, options = spec.operation, spec.options
        views = views or views_of(operation, options, arrays)
        lead, shapes = views[operation.lead], [view.shape for view in views]
        new = [shape_of(each, spec, shapes) for each in operation.operands[len(views) :]]
        self._shapes = shapes + new
        strides = [*(view.strides for view in views), *map(contiguous_strides, new)]
        self._spec, (self._axes, self._affine) = spec, fit(spec, self._shapes, strides)

        quick = takes_shortcut(operation, lead, spec.axes, temperature, options.dtype or lead.dtype)
        least = MIN_DEVICE_VALUES_WITH_SHORTCUT if quick else MIN_DEVICE_VALUES
        large = max(map(prod, self._shapes)) >= least
        self._queue = queue_for_host_data(options.device, spec.needs_float64, large)
        self._real, dtypes = spec.types_on(self._queue)
        self._new = [*zip(new, dtypes[len(spec.outs) :], strict=True)]
        self._may_fall_back = spec_or_default(options.device) is None
        # Reading this variable for the cache's key would slow the small calls, which ignore it.
        self._pyopencl_ctx = pyopencl_ctx() if large and self._may_fall_back else None

        # NumPy makes a small call's result itself. Allocating one would take as long again.
        small = not self._queue and 2 * lead.data.nbytes <= routing.NUMPY_BATCH_BYTES
        simple = spec.kind is NUMPY and options.groups == 1 and not spec.outs
        self._shortcut = operation.shortcut if quick and small and simple else None

    def run(self, arrays: list[Any], views: Any, temperature: float, parameters: Any) -> Any:
        if self._pyopencl_ctx is not None and self._pyopencl_ctx != pyopencl_ctx():
            afresh = HostCall(self._spec, arrays, views, temperature)
            return afresh.run(arrays, views, temperature, parameters)
        if not self._queue and _log.isEnabledFor(logging.DEBUG):  # A launch is logged by itself.
            _log.debug("operation: %s; device: NumPy", self._spec.operation)
        if self._shortcut:
            return self._shortcut(views[0].data if views else arrays[0], self._axes)
        spec, operation, first_output = self._spec, self._spec.operation, self._spec.first_output
        views = views or [kind.view("", a) for kind, a in zip(spec.kinds, arrays, strict=True)]
        like, lead = arrays[spec.like], views[spec.like]
        for shape, dtype in self._new:
            alike = shape == lead.shape and not operation.statistic
            arrays.append(spec.kind.empty(like, lead, shape, dtype, alike))
            views.append(spec.kind.view("", arrays[-1]))
        views = [*map(HostView.reshaped, views, self._shapes)]
        for i in spec.checked:
            check_values(operation.inputs[i], views[i], lead.shape, spec.axes, self._real)
        if spec.apart:
            spec.check_outs_are_apart(views)
        for i in spec.outs:
            spec.kinds[i].before_writing(spec.names[i], arrays[i])

        inputs, outputs = views[:first_output], views[first_output:]
        settings = self._affine, self._real, spec.options.accumulate, temperature, parameters
        if any(out.data.size for out in outputs):
            untraced(HostCall._route)(self, Call(operation, inputs, outputs, self._axes, *settings))
        for i in range(len(spec.kinds), len(arrays)) if spec.kind is NUMPY else ():
            arrays[i] = arrays[i] if arrays[i].ndim else arrays[i][()]  # A scalar, as in NumPy.
        return arrays[spec.results]

    def _route(self, call: Call) -> None:
        try:
            routing.run_on(self._queue, call)
        except DeviceError as error:
            # A call that reads its results, and has failed half way, cannot be run again.
            pairs = product(call.inputs, call.outputs)
            in_place = any(share_memory(source.data, out.data) for source, out in pairs)
            if not self._may_fall_back or call.accumulate or in_place:
                raise
            warn_of_fallback(first_line(error))
            routing.run_on(None, call)
