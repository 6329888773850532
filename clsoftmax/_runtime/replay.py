"""Runs a function's prepared calls again, on other arrays, without the function.

Its checks and lookups cost as much as its launches, and several times that in a backward pass.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from operator import itemgetter
from typing import Any

from .device_call import DeviceCall

# Takes the arrays, which it uses up, and the temperature. It gives a lone result, or a tuple.
Replay = Callable[[list[Any], float | None], Any]


def traced(
    function: Callable[[], Any], arrays: list[Any], temperature: float | None
) -> tuple[Any, Replay | None]:
    """The function's results, and a replay for arrays with the same signatures, if one can be made.

    A step that is given `temperature` will follow the replay's. So that must not be 1, which is
    given to the steps that have none.
    """
    trace = Trace(arrays, temperature)
    token = current_trace.set(trace)
    try:
        results = function()
    finally:
        current_trace.reset(token)
    return results, trace.replay(results if isinstance(results, Sequence) else [results])


class Trace:
    """It knows arrays by identity: the inputs, and then each step's operands and results."""

    def __init__(self, arrays: list[Any], temperature: float | None) -> None:
        self._known, self._temperature = [*arrays], temperature
        self._unread = {*range(len(arrays))}
        self._steps: list[tuple[Any, ...]] = []
        self._is_spoilt = False

    def run(
        self, call: Any, arrays: list[Any], views: Any, temperature: float, parameters: Any
    ) -> Any:
        indices = self._indices_of(arrays)
        results = call.run(arrays, views, temperature, parameters)
        if self._is_spoilt or type(call) is not DeviceCall or None in indices:
            self._is_spoilt, self._known = True, []  # Or it would hold every chunk of a loop.
        else:
            fixed_temperature = None if temperature == self._temperature else temperature
            self._steps.append((call.run, indices, fixed_temperature, parameters))
            self._unread.difference_update(indices)
            self._known += arrays
        return results

    def replay(self, results: Sequence[Any]) -> Replay | None:
        constants = [each for each in results if not hasattr(each, "shape")]
        self._known += constants
        found = self._indices_of(results)
        # An input that no kernel has read may have been read as a number.
        if self._is_spoilt or self._unread or None in found:
            return None
        steps, pick = self._steps, itemgetter(*found)

        def replay(arrays: list[Any], temperature: float | None) -> Any:
            for run, indices, fixed_temperature, parameters in steps:
                operands = [arrays[i] for i in indices]
                run(operands, None, fixed_temperature or temperature, parameters)
                arrays += operands
            return pick(arrays + constants)

        return replay

    def _indices_of(self, values: Sequence[Any]) -> list[Any]:
        known = [*map(id, self._known)]
        return [known.index(id(each)) if id(each) in known else None for each in values]


current_trace: ContextVar[Trace | None] = ContextVar("current_trace", default=None)
