"""Checks the arguments that the operations share.

`torch.compile` traces these checks, and in PyTorch 2.4 cannot take a union in `isinstance`.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._arrays import kind_of
from ._arrays.kind import View
from ._arrays.overlap import clashes, overlaps_itself
from ._backends.base import DeviceView
from ._dtypes import DType

Axis = int | tuple[int, ...] | None


def checked_axes(axis: Axis, rank: int) -> tuple[int, ...]:
    """The axes, sorted and not negative."""
    if axis is None:
        return tuple(range(rank))
    given = axis if isinstance(axis, tuple) else (axis,)
    if not all(map(_is_int, given)):
        raise TypeError(f"axis must be an int, a tuple of ints or None, not {axis!r}")

    span = max(rank, 1)  # A lone number is a row of one value.
    axes = set()
    for one in map(int, given):
        if not -span <= one < span:
            raise np.exceptions.AxisError(one, rank)
        axes.add(one % span)
    if len(axes) < len(given):
        raise ValueError(f"axis={axis!r} names an axis twice")
    return tuple(sorted(axes)) if rank else ()


def only_axis(axes: tuple[int, ...], argument: str) -> int:
    if len(axes) != 1:
        raise ValueError(f"{argument} needs exactly one axis, not the axes {axes}")
    return axes[0]


def checked_int(name: str, value: Any) -> int:
    if not _is_int(value):
        raise TypeError(f"{name} must be an int, not {value!r}")
    return int(value)


def _is_int(value: Any) -> bool:
    return isinstance(value, (int, np.integer)) and not isinstance(value, bool)


def checked_temperature(temperature: Any) -> float:
    wanted = "a positive finite number"
    return checked_number("temperature", temperature, wanted, lambda t: 0 < t < math.inf)


def checked_number(name: str, given: Any, wanted: str, suits: Callable[[float], bool]) -> float:
    problem = "{} must be {}, not {!r}".format
    if isinstance(given, (str, bytes, bool, np.bool_, np.complexfloating)):
        raise TypeError(problem(name, wanted, given))
    if not isinstance(given, (float, int)) and (why := kind_of(given).why_not_constant(given)):
        remedy = "divide x by it" if name == "temperature" else "compute its term with PyTorch"
        raise ValueError(f"{name} {why}, but would be taken as a constant; {remedy} instead")
    try:
        value = float(given)
    except OverflowError:
        value = math.inf
    except (TypeError, ValueError):
        raise TypeError(problem(name, wanted, given)) from None
    if not suits(value):
        raise ValueError(problem(name, wanted, given))
    return value


def checked_flag(name: str, value: Any) -> bool:
    if not (isinstance(value, (int, np.integer, np.bool_)) and value in (0, 1)):
        raise TypeError(f"{name} must be True or False, not {value!r:.80}")
    return bool(value)


def reduced_shape(shape: tuple[int, ...], axes: tuple[int, ...], keepdims: bool) -> tuple[int, ...]:
    if keepdims:
        return tuple([1 if i in axes else extent for i, extent in enumerate(shape)])
    return tuple([extent for i, extent in enumerate(shape) if i not in axes])


def check_operand(name: str, view: View, shape: tuple[int, ...]) -> None:
    if view.shape != shape:
        raise ValueError(f"{name} has shape {view.shape}, but must have shape {shape}")
    if isinstance(view, DeviceView) and view.address % view.dtype.itemsize:
        raise ValueError(f"{name} starts at an offset that is no whole {view.dtype.name} element")


def check_out(name: str, out: View, dtype: DType, deciding: Mapping[str, View]) -> None:
    if out.dtype is not dtype:
        why = "".join(f", as {other} is" for other, v in deciding.items() if v.dtype is dtype)
        raise TypeError(f"{name} has dtype {out.dtype.name}, but the result is {dtype.name}{why}")
    if not out.writable:
        raise ValueError(f"{name} is read-only")
    if overlaps_itself(out):
        raise ValueError(f"{name} overlaps itself, as a broadcast view does")


def check_apart(name: str, out: View, inputs: Mapping[str, View]) -> None:
    for other, view in inputs.items():
        if clashes(out, view):
            raise ValueError(
                f"{name} overlaps {other} in part; it must be {other} itself, or apart"
            )
