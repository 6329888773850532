"""Holding back OpenCL work, and watching it end without blocking."""

import time
from contextlib import contextmanager

import pyopencl as cl

COMPLETE = cl.command_execution_status.COMPLETE


@contextmanager
def held_back(array):
    """Work on the array waits until the end of the block."""
    gate = cl.UserEvent(array.context)
    array.add_event(gate)
    try:
        yield
    finally:
        gate.set_status(COMPLETE)


def is_ready(array):
    return all(event.command_execution_status == COMPLETE for event in array.events)


def assert_becomes_ready(array):
    deadline = time.monotonic() + 60
    while not is_ready(array):
        assert time.monotonic() < deadline
        time.sleep(0.001)
