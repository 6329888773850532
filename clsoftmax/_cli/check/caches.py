"""The drivers' caches on disk. Where one is at fault, the symptoms point elsewhere."""

import os
import shutil
import struct
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_LEAST_FREE_BYTES = 2**20
_HEADER_BYTES = 64
_DAMAGED = "is damaged, as by a full disk or a killed process"
_DELETE = "Delete the folder, and it will be made anew."


def unusable_cache() -> str | None:
    for variable, folder in ("XDG_CACHE_HOME", _home()), ("POCL_CACHE_DIR", _pocls()):
        nearest = next(path for path in [folder, *folder.parents] if os.path.exists(path))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            fault = "cannot be written"
        elif shutil.disk_usage(nearest).free < _LEAST_FREE_BYTES:
            fault = "is on a disk that is full"
        else:
            continue
        return (
            f"{folder} {fault}. PyOpenCL and PoCL need their cache, and without it list no device "
            f'or build no kernel. Mend that, or move it:\n  export {variable}="$(mktemp -d)"'
        )
    return None


def cut_cache_files() -> str | None:
    """PoCL aborts at the kernel of such a file, which need not be one that is checked."""
    for path in [*_pocls().rglob("program.bc"), *_pocls().rglob("*.so")]:
        with suppress(OSError):  # Another process may be building, and a draft is never loaded.
            if not path.name.startswith("tempfile") and _is_cut(path):
                return f"The cache in {_pocls()} {_DAMAGED}: {path} is cut short. {_DELETE}"
    return None


def _is_cut(path: Path) -> bool:
    size = path.stat().st_size
    with open(path, "rb") as file:
        header = file.read(_HEADER_BYTES)
        if len(header) < _HEADER_BYTES or not any(header):
            return True
        if header.startswith(b"\x7fELF\x02"):  # Its table of sections comes last.
            start, entry_bytes, entries = struct.unpack_from("<Q10xHH", header, 40)
            return bool(size < start + entry_bytes * entries)
        end = 4 if header.startswith(b"BC\xc0\xde") else size
        while end + 8 <= size:  # Each block of LLVM's bitcode gives its length in words.
            file.seek(end + 4)
            end += 8 + 4 * int.from_bytes(file.read(4), "little")
    return end > size


def damaged_cache(passes: Callable[..., bool]) -> str | None:
    """`passes` repeats a check that has failed, with other values in the environment."""
    suspects = {
        "POCL_CACHE_DIR": [_pocls()],
        "XDG_CACHE_HOME": [_home() / "pyopencl", _home() / "pytools"],
    }
    with tempfile.TemporaryDirectory() as empty:
        environment = {}
        for variable, folders in suspects.items():
            environment[variable] = empty
            if passes(**environment):
                where = " or ".join(map(str, folders))
                return f"The cache in {where} {_DAMAGED}: the check passes without it. {_DELETE}"
    return None


def _home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute()


def _pocls() -> Path:
    return Path(os.environ.get("POCL_CACHE_DIR") or _home() / "pocl").absolute()
