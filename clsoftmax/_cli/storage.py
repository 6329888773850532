"""A file that replaces another once it is complete, and arrays that lie in files."""

import errno
import gc
import math
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

_MOST_BYTES_IN_MEMORY = 2**28

# Takes a shape, a dtype, and whether the order is Fortran's.
Allocate = Callable[[tuple[int, ...], np.dtype[Any], bool], NDArray[Any]]


def output_file(path: str | None) -> AbstractContextManager[IO[bytes]]:
    """No name is stdout. A descriptor, a pipe and a device are written directly."""
    if not path or path == "/dev/stdout":
        return open(1, "wb", closefd=False)
    if descriptor := re.fullmatch(r"/dev/stderr|/(?:dev|proc/self)/fd/(\d+)", path):
        return open(int(descriptor[1] or 2), "wb", closefd=False)
    if path.endswith(os.sep) or (os.path.exists(path) and not os.path.isfile(path)):
        return open(path, "wb")
    return _replacement(path)


@contextmanager
def _replacement(path: str) -> Iterator[IO[bytes]]:
    """Windows neither renames nor deletes a file that is open or mapped, so those come last."""
    target = os.path.realpath(path)  # A link stays a link.
    exists = os.path.exists(target)
    if exists and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    draft = os.path.join(os.path.dirname(target), f".softmax-{os.urandom(6).hex()}.tmp")
    try:
        nameless = _nameless_file(os.path.dirname(target))
        with nameless or open(draft, "x+b") as file, _unmapping():
            if exists:
                os.chmod(file.fileno() if nameless else draft, os.stat(target).st_mode & 0o7777)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless:  # Python follows the link in /proc only if it is given a descriptor.
                os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if draft in (error.filename, error.filename2):
            error.filename = path
        raise
    finally:
        with suppress(OSError):
            os.remove(draft)


def _nameless_file(folder: str) -> IO[bytes] | None:
    """Even a killed process leaves nothing of it. Most of Linux's file systems have such files."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "r+b")
    return None


@contextmanager
def _unmapping() -> Iterator[None]:
    """A file is unmapped with its last array, which a traceback or a cycle may still hold."""
    try:
        yield
    finally:
        error = sys.exc_info()[1]
        while error:
            traceback.clear_frames(error.__traceback__)
            error = error.__context__
        gc.collect()


def npy_array(
    file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[Any], fortran: bool
) -> NDArray[Any]:
    """Makes the file a .npy, and gives its array."""
    header = {"descr": dtype.str, "fortran_order": fortran, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return _mapped(file, shape, dtype, fortran)


def scratch_array(shape: tuple[int, ...], dtype: np.dtype[Any], fortran: bool) -> NDArray[Any]:
    if math.prod(shape) * dtype.itemsize <= _MOST_BYTES_IN_MEMORY:
        return np.empty(shape, dtype, "F" if fortran else "C")
    import tempfile  # Small inputs need not wait for it.

    with tempfile.TemporaryFile() as file:
        return _mapped(file, shape, dtype, fortran)


def _mapped(
    file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[Any], fortran: bool
) -> NDArray[Any]:
    offset, size = file.tell(), math.prod(shape)
    file.flush()
    if hasattr(os, "posix_fallocate"):  # Or a full disk would kill the process at some later write.
        os.posix_fallocate(file.fileno(), offset, size * dtype.itemsize)
    flat = np.asarray(np.memmap(file, dtype, "r+", offset, size))
    return flat.reshape(shape, order="F" if fortran else "C")
