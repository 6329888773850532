"""Who owns an array, how to see its memory, and how to give the same kind back."""

import sys
from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from typing import Any, ParamSpec

import numpy as np

from .._core.dtypes import DType, dtype_of
from .._core.views import WIDEST_ACCESS, DeviceView, Shape, View
from . import dlpack
from .cuda import CudaArray, CudaKind
from .kind import Kind, NeedsView, Signature
from .numpy import NumPyKind

_Arguments = ParamSpec("_Arguments")

NUMPY, _CUDA = NumPyKind(), CudaKind()
_KINDS: dict[type, Kind] = {np.ndarray: NUMPY, CudaArray: _CUDA}

# (a library's module, its array class, our module, our class). None is imported to find out.
_LIBRARIES = (
    ("pyopencl.array", "Array", ".opencl", "OpenCLKind"),
    ("torch", "Tensor", ".torch", "TorchKind"),
    ("torch.nn", "Parameter", ".torch", "TorchKind"),
    ("cupy", "ndarray", ".cupy", "CuPyKind"),
)


class _Signers(dict[type, Callable[[Any], Signature]]):
    """The types that have a quick signature. A subclass may mean anything by its attributes."""

    def __missing__(self, array_type: type) -> Callable[[Any], Signature]:
        for library, array_class, module, kind_class in _LIBRARIES:
            if array_type is getattr(sys.modules.get(library), array_class, None):
                return self.setdefault(array_type, _load(module, kind_class).signature)
        raise NeedsView


SIGNERS = _Signers({array_type: kind.signature for array_type, kind in _KINDS.items()})


def kind_of(array: Any) -> Kind:
    if known := _KINDS.get(type(array)):
        return known
    if isinstance(array, np.ndarray):
        return NUMPY
    for library, array_class, module, kind_class in _LIBRARIES:
        if isinstance(array, getattr(sys.modules.get(library), array_class, ())):
            return _KINDS.setdefault(type(array), _load(module, kind_class))
    # The host could read managed memory, but would not wait for the stream that is writing it.
    return _CUDA if dlpack.device_type(array) in (dlpack.CUDA, dlpack.CUDA_MANAGED) else NUMPY


def view_of(name: str, array: Any) -> View:
    return kind_of(array).view(name, array)


def signature_of(array: Any, view: View) -> Signature:
    """For an array that has no quick one."""
    misalignment = view.address % WIDEST_ACCESS if isinstance(view, DeviceView) else 0
    traits = view.dtype, misalignment, view.writable, view.from_python, 0 in view.shape
    return view.queue, view.shape, view.strides, kind_of(array), *traits


def outline_of(name: str, array: Any) -> tuple[Any, Shape, DType, bool]:
    """Its queue, shape and type, and whether it is from Python. A view would take longer."""
    try:
        queue, shape, _, dtype, _ = SIGNERS[type(array)](array)
    except NeedsView:
        dtype = None
    if dtype is None:
        view = view_of(name, array)
        return view.queue, view.shape, view.dtype, view.from_python
    dtype = dtype if type(dtype) is DType else dtype_of(name, dtype)
    return queue, (*map(int, shape),), dtype, False


def is_dask(array: Any) -> bool:
    """Such an array has no kind, since it has no memory."""
    if type(array) in _KINDS:
        return False
    return isinstance(array, getattr(sys.modules.get("dask.array"), "Array", ()))


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """`torch.compile` would follow a call into NumPy's formulas, and compute them its own way."""
    return _hidden_from_dynamo(function) if "torch._dynamo" in sys.modules else function


def never_traced(function: Callable[_Arguments, Any]) -> Callable[_Arguments, Any]:
    """For one with no twin in clsoftmax.torch. PyTorch 2.11 and older fail to trace its checks."""

    @wraps(function)
    def call(*positional: _Arguments.args, **keywords: _Arguments.kwargs) -> Any:
        return untraced(function)(*positional, **keywords)

    return call


@cache
def _hidden_from_dynamo(function: Callable[..., Any]) -> Any:
    return sys.modules["torch"]._disable_dynamo(function)


@cache
def _load(module: str, kind_class: str) -> Kind:
    kind: Kind = getattr(import_module(module, __name__), kind_class)()
    return kind
