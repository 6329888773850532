"""The whole path of a call: view, check, place, run, and give the result back."""

from collections.abc import Mapping
from typing import Any

from ._arguments import Axis, check_apart
from ._arrays import kind_of, view_of
from ._backends import numpy as numpy_backend
from ._backends.base import DeviceView
from ._call import Call, LossSettings
from ._devices import DeviceSpec
from ._operations import Operation
from ._recipe import recipe_for
from ._staging import run_on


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

    def run(self, *parts: Call) -> Any:
        """Runs the call, or the `parts` that it was cut into. Several results come as a list."""
        if self._out is not None:
            kind_of(self._out).note_written(self._out)
        for call in parts or [self.call]:
            if all(0 in view.shape for view in call.outputs):
                continue
            if self.recipe.queue is None:
                numpy_backend.run(call)
            else:
                run_on(self.recipe.queue, call)

        results = [*map(self._kind.as_result, self.new)]
        if self._out is not None:
            results.insert(0, self._out)
        return results if len(results) > 1 else results[0]
