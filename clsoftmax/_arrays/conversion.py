"""Turns lists and other libraries' host arrays into NumPy's, or says what would be lost."""

import sys
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import dlpack
from .kind import type_name

_MOST_AXES = 64  # NumPy's. A list that holds itself has more.


def as_ndarray(name: str, array: Any) -> NDArray[Any]:
    check_convertible(name, array)
    if hasattr(array, "__dask_graph__") and array.__dask_graph__() is not None:
        raise TypeError(
            f"{name} is a Dask collection; pass {name}.compute(). Only some functions take "
            "Dask arrays, and those are lazy only where their logits, x or y are one"
        )
    if has_only_dlpack(array) and (place := dlpack.UNSUPPORTED.get(dlpack.device_type(array) or 0)):
        raise TypeError(f"{name} is on {place}; a DLPack array must be on the CPU or on CUDA")

    try:
        data = np.from_dlpack(array) if has_only_dlpack(array) else np.asarray(array)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    if data.dtype != object:
        return data
    if isinstance(array, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        return _of_frame(name, array)
    if not data.ndim and not isinstance(array, np.ndarray | int):
        what = "None" if array is None else f"a {type_name(array)}"
        raise TypeError(f"{name} is {what}, not an array{_remedy(name, array)}")
    return data


def has_only_dlpack(array: Any) -> bool:
    return hasattr(array, "__dlpack__") and not hasattr(array, "__array__")


def check_convertible(name: str, array: Any) -> None:
    """Masks and gradients would be dropped, also from the arrays within a list."""
    # Neither module is imported to find out: no such array exists before someone has.
    masked = getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    level = [array]
    for depth in range(_MOST_AXES if masked or tensor else 0):
        types = set(map(type, level))
        if any(issubclass(each, masked) for each in types):
            whole = f"np.ma.array({name})" if depth else name
            raise TypeError(
                f"{name} {'holds' if depth else 'is'} a numpy.ma array, whose mask would be "
                f"ignored; pass {whole}.data, and mask=~{whole}.mask to leave positions out of a "
                "softmax"
            )
        if any(issubclass(each, tensor) for each in types):
            _check_tensors(name, [each for each in level if isinstance(each, tensor)])
        nested = {t for t in types if issubclass(t, Sequence)} - {str, bytes, range, memoryview}
        if not nested:
            return
        level = [*chain.from_iterable({id(a): a for a in level if type(a) in nested}.values())]


def _check_tensors(name: str, tensors: list[Any]) -> None:
    from .torch import why_not_constant  # PyTorch is optional.

    if why := next(filter(None, map(why_not_constant, tensors)), None):
        raise ValueError(f"{name} holds a tensor that {why}; join its tensors with torch.stack")


def _of_frame(name: str, frame: Any) -> NDArray[Any]:
    """pandas makes objects of nullable columns, and of booleans beside numbers."""
    dtypes = set()
    for position, (label, dtype) in enumerate(frame.dtypes.items()):
        if dtype.kind not in "biufc":
            raise TypeError(f"{name} has a column {label!r} of dtype {dtype}, not of numbers")
        nullable = hasattr(dtype, "numpy_dtype")
        if nullable and frame.iloc[:, position].hasnans:
            raise ValueError(
                f"{name} has a missing value in its column {label!r}; fill it in with fillna. "
                "A softmax leaves out a position that holds -inf"
            )
        dtypes.add(dtype.numpy_dtype if nullable else getattr(dtype, "subtype", dtype))
    data: NDArray[Any] = frame.to_numpy(np.result_type(*dtypes) if dtypes else None)
    return data


def _remedy(name: str, array: Any) -> str:
    if type_name(array).startswith("pyopencl.") and hasattr(array, "size"):
        return f"; pass pyopencl.array.Array(queue, shape, dtype, data={name})"
    if hasattr(array, "toarray"):
        return f" with a value at every position; pass {name}.toarray(), whose zeros then count"
    return ""
