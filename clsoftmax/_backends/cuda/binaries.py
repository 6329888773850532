"""Compiles kernels, and keeps their binaries on disk. Neither needs a GPU."""

import os
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from cuda import core
from cuda.bindings import nvrtc
from cuda.core.utils import FileStreamProgramCache

_MOST_BYTES = 256 * 2**20


def cubin_for(source: str, capability: int) -> bytes:
    """An entry starts with a digest of the rest, since the driver would run a damaged binary."""
    key = f"NVRTC {nvrtc.nvrtcVersion()[1:]}, sm_{capability}\n{source}"
    with suppress(KeyError, OSError):
        entry = _store()[key]
        cubin: bytes = entry[sha256().digest_size :]
        if entry == sha256(cubin).digest() + cubin:
            return cubin
    cubin = compile_cubin(source, capability)
    with suppress(OSError):  # A full or read-only disk costs only time.
        _store()[key] = sha256(cubin).digest() + cubin
    return cubin


def compile_cubin(source: str, capability: int) -> bytes:
    options = core.ProgramOptions(arch=f"sm_{capability}")
    return bytes(core.Program(source, "c++", options).compile("cubin").code)


@cache
def _store() -> Any:
    """It replaces whole files, so processes can share it."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return FileStreamProgramCache(Path(caches, "clsoftmax", "cuda"), max_size_bytes=_MOST_BYTES)
