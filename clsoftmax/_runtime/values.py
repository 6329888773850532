"""Checks what operands on the host hold. On a device that would wait, so kernels see to it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.dtypes import DType
from .._core.operands import Operand
from .._core.views import Axes, HostView, Shape

_CHECKED = "b", "lengths", "offsets", "temperature", "tokens"


def is_checked(operand: Operand) -> bool:
    return bool(operand.domain) or operand.name in _CHECKED


def check_values(operand: Operand, view: HostView, shape: Shape, axes: Axes, real: DType) -> None:
    """`shape`, `axes` and `real` describe the call, and `view` the operand."""
    name, length = operand.name, shape[axes[0]] if axes else 1
    if operand.domain:
        for value in (view.values().min(), view.values().max()) if view.data.size else ():
            if not operand.domain.suits(value.item()):
                raise ValueError(f"{name} holds {value}, but must be {operand.domain.wanted}")
    elif name == "tokens" and view.data.size and (token := int(view.data.max())) >= length:
        raise ValueError(
            f"tokens holds {token}, but must be under {length}, the length of the axis"
        )
    elif name == "b" and view.dtype.is_float and view.dtype.itemsize > real.itemsize:
        _check_coefficients(view.data, real)
    elif name == "lengths":
        check_lengths(view.data, length)
    elif name == "offsets" and (fault := _fault_in_offsets(view.data, length)):
        raise ValueError(f"offsets must {fault}{advice_on_offsets(view.shape, length)}")
    elif name == "temperature" and view.data.size:
        info, values = np.finfo(real.storage), view.values()
        for value in float(values.min()), float(values.max()):
            if not float(info.smallest_subnormal) <= value <= float(info.max):
                raise ValueError(
                    f"temperature holds {value}, but must be positive and finite in {real.name}"
                )


def _check_coefficients(b: NDArray[Any], real: DType) -> None:
    """Python's numbers take the logits' type, in which they must not become 0 or infinite."""
    info, sizes = np.finfo(real.storage), np.abs(b)
    is_lost = ((sizes > 0) & (sizes < info.tiny)) | ((sizes > info.max) & (sizes < np.inf))
    if is_lost.any():
        raise ValueError(
            f"b holds {b[is_lost][0]}, which is beyond the range of {real.name}; "
            'pass dtype="float64", or take its logarithm as bias='
        )


def check_lengths(lengths: NDArray[Any], longest: int) -> None:
    for length in int(lengths.min(initial=0)), int(lengths.max(initial=0)):
        if not 0 <= length <= longest:
            raise ValueError(
                f"lengths holds {length}, but must be from 0 to {longest}, the length of the axis"
            )


def _fault_in_offsets(starts: NDArray[Any], length: int) -> str | None:
    if starts[0] != 0:
        return f"start at 0, not {starts[0]}"
    falls = starts[1:] < starts[:-1]
    if np.count_nonzero(falls):
        i = falls.argmax() + 1
        return f"not decrease, but offsets[{i}] is {starts[i]}, after {starts[i - 1]}"
    if int(starts[-1]) != length:
        return f"end at {length}, the length of the axis, not {starts[-1]}"
    return None


def advice_on_offsets(shape: Shape, length: int) -> str:
    if shape not in [(length,), (2, length)]:
        return ""
    return (
        ". If it holds each position's segment, as a graph's edge index does, sort the positions "
        "by it and pass np.r_[0, np.bincount(index).cumsum()]"
    )
