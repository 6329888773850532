"""A driver that was started before a fork hangs in the child, so it is refused there."""

import os
import re
import sys

from .._errors import DeviceError

# The libraries of PoCL's devices, and of NVIDIA's, Intel's, AMD's and Mesa's drivers.
_OPENCL_DRIVER = rb"lib(pocl-devices|nvidia-opencl|intelocl|igdrcl|amdocl|Rusticl)"
_LOADED_FILES = "/proc/self/maps"

_started = _inherited = False


def claim_drivers() -> None:
    """Called before any use of a driver, and before any lock that its users take."""
    global _started
    if _inherited:
        raise DeviceError(
            "OpenCL and CUDA cannot be used in a process forked after their first use; "
            'start processes with multiprocessing\'s "spawn" method'
        )
    _started = True


def drivers_are_inherited() -> bool:
    return _inherited


def _note_fork() -> None:
    global _inherited
    _inherited = _started or _started_by_the_caller()


def _started_by_the_caller() -> bool:
    if "pyopencl" not in sys.modules or not os.path.exists(_LOADED_FILES):
        return False
    with open(_LOADED_FILES, "rb") as listing:
        return bool(re.search(_OPENCL_DRIVER, listing.read()))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
