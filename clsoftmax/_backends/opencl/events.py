"""The lists of events that order the work on an array."""

from contextlib import suppress

import pyopencl as cl


def has_ended(event: cl.Event) -> bool:
    return event.command_execution_status <= cl.command_execution_status.COMPLETE


def drop(awaited: list[cl.Event], events: list[cl.Event]) -> None:
    """pyopencl's `add_event` would block once a dozen are pending. Other threads may add theirs."""
    for event in awaited:
        keeps_a_host_array = type(event) is cl.NannyEvent and not has_ended(event)
        if event in events and not keeps_a_host_array:
            with suppress(ValueError):
                events.remove(event)
