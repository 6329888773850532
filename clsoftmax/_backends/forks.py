"""A driver that was started before a fork hangs in the child, so it is refused there."""

import os
import re
import sys

from .._core.errors import DeviceError

# The libraries of PoCL's devices, and of NVIDIA's, Intel's, AMD's and Mesa's drivers.
_OPENCL_DRIVER = rb"lib(pocl-devices|nvidia-opencl|intelocl|igdrcl|amdocl|Rusticl)"
_PROCESS = "/proc/self"
_FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC.

_started = _inherited = False


def claim_drivers() -> None:
    """Called before any use of a driver, and before any lock that its users take."""
    global _started, _inherited
    if not (_started or _inherited):
        _inherited = _inherited_unseen()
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
    _inherited = _inherited or _started or _started_by_the_caller()


def _inherited_unseen() -> bool:
    """The fork may have come before this module's import. Then only a trial tells which side of it
    the caller started a driver on.
    """
    if not _started_by_the_caller():
        return False
    flags = int(_about_the_process("stat").rpartition(b")")[2].split()[6])
    if not flags & _FORKED_WITHOUT_EXEC:
        return False
    from .opencl.liveness import drivers_answer

    return not drivers_answer()


def _started_by_the_caller() -> bool:
    if "pyopencl" not in sys.modules or not os.path.exists(_PROCESS):
        return False
    return bool(re.search(_OPENCL_DRIVER, _about_the_process("maps")))


def _about_the_process(name: str) -> bytes:
    with open(f"{_PROCESS}/{name}", "rb") as file:
        return file.read()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
