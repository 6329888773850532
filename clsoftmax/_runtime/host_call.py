"""A call on host arrays, prepared for their shapes: checked, and with its device chosen."""

import logging
from itertools import product
from math import prod
from typing import Any

from .._arrays import NUMPY
from .._core.call import Call
from .._core.errors import DeviceError, first_line
from .._core.overlap import share_memory
from .._core.views import contiguous_strides
from .._host import routing
from .._host.numpy import SHORTCUT_TYPES
from .devices import spec_or_default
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
        lead = views[operation.lead]
        self._new = [shape_of(each, spec, lead.shape) for each in operation.operands[len(views) :]]
        self._shapes = [view.shape for view in views] + self._new
        strides = [*(view.strides for view in views), *map(contiguous_strides, self._new)]
        self._spec, (self._axes, self._affine) = spec, fit(spec, self._shapes, strides)

        plain = operation.shortcut and temperature == 1 and options.dtype in (None, lead.dtype)
        plain = (
            plain and len(spec.axes) == 1 and lead.data.dtype in SHORTCUT_TYPES and lead.data.size
        )
        least = MIN_DEVICE_VALUES_WITH_SHORTCUT if plain else MIN_DEVICE_VALUES
        large = max(map(prod, self._shapes)) >= least
        self._queue = queue_for_host_data(options.device, spec.needs_float64, large)
        self._real, self._dtypes = spec.types_on(self._queue)
        self._may_fall_back = spec_or_default(options.device) is None

        # NumPy makes a small call's result itself. Allocating one would take as long again.
        whole = (
            not (self._queue or spec.has_out) and 2 * lead.data.nbytes <= routing.NUMPY_BATCH_BYTES
        )
        simple = plain and whole and spec.kind is NUMPY and options.groups == 1
        self._shortcut = operation.shortcut if simple else None

    def run(self, arrays: list[Any], views: Any, temperature: float, parameters: Any) -> Any:
        if not self._queue and _log.isEnabledFor(logging.DEBUG):  # A launch is logged by itself.
            _log.debug("operation: %s; device: NumPy", self._spec.operation)
        if self._shortcut:
            return self._shortcut(views[0].data if views else arrays[0], self._axes[0])
        spec, first_output = self._spec, self._spec.first_output
        operation, kind, like = spec.operation, spec.kind, arrays[spec.like]
        views = views or views_of(operation, spec.options, arrays)
        lead = views[spec.like]
        for i in spec.fitted:
            if i < first_output:
                check_values(
                    spec.names[i],
                    views[i].reshaped(self._shapes[i]),
                    lead.shape,
                    spec.axes,
                    self._real,
                )

        results = arrays[first_output:]
        for shape, dtype in zip(self._new, self._dtypes[spec.has_out :], strict=True):
            results.append(kind.empty(like, lead, shape, dtype, not operation.statistic))
            views.append(kind.view("out", results[-1]))
        if spec.has_out:
            spec.kinds[-1].before_writing(spec.names[first_output], arrays[-1])
        fitted = [view.reshaped(shape) for view, shape in zip(views, self._shapes, strict=True)]
        settings = self._affine, self._real, spec.options.accumulate, temperature, parameters
        if any(view.data.size for view in fitted[first_output:]):
            self._route(
                Call(operation, fitted[:first_output], fitted[first_output:], self._axes, *settings)
            )

        if kind is NUMPY:  # As in NumPy, a new result without axes is a scalar.
            results[spec.has_out :] = [
                new if new.shape else new[()] for new in results[spec.has_out :]
            ]
        return results if len(results) > 1 else results[0]

    def _route(self, call: Call) -> None:
        try:
            routing.run_on(self._queue, call)
        except DeviceError as error:
            # A call that reads its results, and has failed half way, cannot be run again.
            in_place = any(
                share_memory(a.data, b.data) for a, b in product(call.inputs, call.outputs)
            )
            if not self._may_fall_back or call.accumulate or in_place:
                raise
            warn_of_fallback(first_line(error))
            routing.run_on(None, call)
