"""The whole path of a call: view, check, place, run, and give the result back."""

import logging
from collections.abc import Mapping
from itertools import product
from typing import Any

from ._arguments import Axis, check_apart
from ._arrays import kind_of, view_of
from ._arrays.overlap import share_memory
from ._backends.base import DeviceView
from ._call import Call, LossSettings
from ._devices import DeviceSpec
from ._errors import DeviceError, first_line
from ._operations import Operation
from ._placement import warn_of_fallback
from ._recipe import recipe_for
from ._routing import run_on

_log = logging.getLogger("clsoftmax")


class Job:
    """A call whose arguments are checked, whose place is chosen and whose results have memory.

    `arrays` holds the inputs in the operation's order, under the names that messages give them.
    Nothing is written until `run`.
    """

    def __init__(
        self,
        operation: Operation,
        arrays: Mapping[str, Any],
        out: Any,
        device: DeviceSpec,
        axis: Axis = None,
        temperature: float = 1.0,
        *,
        keepdims: bool = False,
        accumulate: bool = False,
        out_name: str = "out",
        loss: LossSettings | None = None,
    ) -> None:
        inputs = {name: view_of(name, array) for name, array in arrays.items()}
        given = {} if out is None else {out_name: kind_of(out).view_to_write(out_name, out)}
        lead = [*inputs.values()][operation.lead]
        _log.debug("operation: %s, on %s of shape %s", operation, lead.dtype.name, lead.shape)
        options = axis, temperature, keepdims, accumulate, loss
        self.recipe, inputs = recipe_for(operation, inputs, given, device, *options)
        for name, view in given.items():
            if isinstance(view, DeviceView):  # On the host, an overlap is got round with a copy.
                check_apart(name, view, inputs)

        like, its_view = arrays[self.recipe.like], inputs[self.recipe.like]
        self.names, self.like, self._out, self._kind = [*arrays], like, out, kind_of(like)
        empty = self._kind.empty_like if operation.elementwise else self._kind.empty
        self.new = [empty(like, its_view, *result) for result in self.recipe.new]
        outputs = [*given.values(), *(self._kind.view("out", array) for array in self.new)]
        self.call = self.recipe.call([*inputs.values()], outputs)
        self.fell_back = False

    def run(self, *parts: Call) -> Any:
        """Runs the call, or the `parts` that it was cut into. Several results come as a list."""
        if self._out is not None:
            kind_of(self._out).note_written(self._out)
        for call in parts or [self.call]:
            if all(0 in view.shape for view in call.outputs):
                continue
            try:
                run_on(self.recipe.queue, call)
            except DeviceError as error:
                if not self.recipe.may_fall_back or reads_its_results(call):
                    raise
                warn_of_fallback(first_line(error))
                self.fell_back = True
                run_on(None, call)

        results = [*map(self._kind.as_result, self.new)]
        if self._out is not None:
            results.insert(0, self._out)
        return results if len(results) > 1 else results[0]


def reads_its_results(call: Call) -> bool:
    """Then a call on the host that has failed half way cannot be run again."""
    pairs = product(call.inputs, call.outputs)
    return call.accumulate or any(share_memory(a.data, b.data) for a, b in pairs)
