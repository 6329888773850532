"""Who owns an array, how to see its memory, and how to give the same kind back."""

import sys
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from . import dlpack
from .cuda import CudaArray, CudaKind
from .kind import Kind, View
from .numpy import NumPyKind

NUMPY = NumPyKind()
_CUDA = CudaKind()
KNOWN_KINDS: dict[type, Kind] = {np.ndarray: NUMPY, CudaArray: _CUDA}

# (a library's module, its array class, our module, our class). None is imported to find out.
_LIBRARIES = (
    ("pyopencl.array", "Array", ".opencl", "OpenCLKind"),
    ("torch", "Tensor", ".torch", "TorchKind"),
    ("cupy", "ndarray", ".cupy", "CuPyKind"),
)


def kind_of(array: Any) -> Kind:
    if known := KNOWN_KINDS.get(type(array)):
        return known
    if isinstance(array, np.ndarray):
        return NUMPY
    for library, array_class, module, kind_class in _LIBRARIES:
        if isinstance(array, getattr(sys.modules.get(library), array_class, ())):
            return KNOWN_KINDS.setdefault(type(array), _load(module, kind_class))
    # The host could read managed memory, but would not wait for the stream that is writing it.
    return _CUDA if dlpack.device_type(array) in (dlpack.CUDA, dlpack.CUDA_MANAGED) else NUMPY


def view_of(name: str, array: Any) -> View:
    return kind_of(array).view(name, array)


def is_dask(array: Any) -> bool:
    """Such an array has no kind, since it has no memory."""
    if type(array) in KNOWN_KINDS:
        return False
    return isinstance(array, getattr(sys.modules.get("dask.array"), "Array", ()))


@cache
def _load(module: str, kind_class: str) -> Kind:
    kind: Kind = getattr(import_module(module, __name__), kind_class)()
    return kind
