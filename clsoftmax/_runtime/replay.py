"""Runs a function's prepared calls again, on other arrays, without the function.

Its checks and lookups cost as much as its launches, and several times that between two of them.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from operator import itemgetter
from typing import Any

from .device_call import DeviceCall

# Takes the arrays, which it uses up, and the temperature. It gives what the function would.
Replay = Callable[[list[Any], float | None], Any]


def traced(
    function: Callable[[], Any], arrays: list[Any], temperature: float | None
) -> tuple[Any, Replay | None]:
    """Calls it. The replay is right for arrays with the same signatures and any ordinary
    temperature, if the function's work depends on nothing else and it writes by `dispatch` alone.

    `temperature` is not 1, which steps that have none are given. With None, theirs are constants.
    """
    trace = Trace(arrays, temperature)
    token = current_trace.set(trace)
    try:
        results = function()
    finally:
        current_trace.reset(token)
    return results, trace.replay(results if isinstance(results, Sequence) else [results])


class Trace:
    """It knows arrays by identity. Meeting a strange one ends it, and lets go of the others."""

    def __init__(self, arrays: list[Any], temperature: float | None) -> None:
        self._arrays, self._temperature = [*arrays], temperature
        self._unread = {*range(len(arrays))}
        self._steps: list[tuple[Any, ...]] = []

    def run(
        self, call: Any, arrays: list[Any], views: Any, temperature: float, numbers: Any
    ) -> Any:
        places = self._places_of(arrays)
        results = call.run(arrays, views, temperature, numbers)
        if type(call) is not DeviceCall or None in places:
            self._arrays.clear()
        elif self._arrays:
            constant = None if temperature == self._temperature else temperature
            self._steps.append((call.run, places, constant, numbers))
            self._unread.difference_update(places)
            self._arrays += arrays
        return results

    def replay(self, results: Sequence[Any]) -> Replay | None:
        """An input that no kernel read may have been read as a number, or be another's alias."""
        constants = [each for each in results if not hasattr(each, "shape")]
        if self._unread or not self._arrays:
            return None
        self._arrays += constants
        if None in (found := self._places_of(results)):
            return None
        steps, pick = self._steps, itemgetter(*found)

        def replay(arrays: list[Any], temperature: float | None) -> Any:
            for run, places, constant, numbers in steps:
                operands = [arrays[i] for i in places]
                run(operands, None, constant or temperature, numbers)
                arrays += operands
            return pick(arrays + constants)

        return replay

    def _places_of(self, arrays: Sequence[Any]) -> list[Any]:
        known = [*map(id, self._arrays)]
        return [known.index(id(each)) if id(each) in known else None for each in arrays]


current_trace: ContextVar[Trace | None] = ContextVar("current_trace", default=None)
