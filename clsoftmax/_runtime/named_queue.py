"""Runs a call on the queue that `device=` names, when its arrays have other queues."""

from collections.abc import Callable
from typing import Any

from .._arrays import kind_of


def strays_among(arrays: list[Any], queue: Any) -> dict[int, tuple[Any, Any]]:
    """The arrays on other queues of the same context, by id: each one's queue and its stand-in."""
    return {id(array): moved for array in arrays if (moved := kind_of(array).moved(array, queue))}


def run_on(
    queue: Any,
    strays: dict[int, tuple[Any, Any]],
    call: Callable[..., Any],
    arrays: list[Any],
    out: Any,
    *rest: Any,
) -> Any:
    """The work takes the place in the arrays' own queues that it would have had there.

    Events would not be enough: they cover neither reads nor a pool's reuse of memory.
    """
    *inputs, new_out = [strays[id(a)][1] if id(a) in strays else a for a in (*arrays, out)]
    others = {other for other, _ in strays.values()}
    for other in others:
        queue.follow(other)
    try:
        results = call(inputs, new_out, *rest)
    finally:
        for other in others:
            other.follow(queue)
    callers = {id(strays[id(a)][1]): a for a in (*arrays, out) if id(a) in strays}
    if type(results) is list:
        return [callers.get(id(each), each) for each in results]
    return callers.get(id(results), results)
