"""Checks the arguments that are not arrays.

`torch.compile` traces these checks, and in PyTorch 2.4 cannot take a union in `isinstance`.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from .._arrays import kind_of
from .._core.dtypes import DTYPES, DType
from .._core.views import Axes, Shape
from .devices import DeviceSpec, plain_spec

Axis = int | tuple[int, ...] | None
Causal = bool | Literal["end", "lengths"]

_REDUCTIONS = "mean", "sum", "none"
_REMEDIES = {
    **dict.fromkeys(["temperature", "label_smoothing", "z_loss"], "use clsoftmax.torch"),
    **dict.fromkeys(["softcap", "logit_softcap", "sink"], "detach it, or use clsoftmax.torch"),
    **dict.fromkeys(["top_p", "min_p", "dentropy"], "detach it"),
    **dict.fromkeys(["repetition", "frequency", "presence"], "detach it"),
}


@dataclass(frozen=True, eq=False)
class Options:
    """What a call is prepared for, besides its arrays. Equal options are nearly always one object,
    which is quick to look up.
    """

    axis: Axis
    device: Any  # As from `plain_spec`.
    dtype: DType | None
    groups: int
    causal: Causal
    window: int | None
    keepdims: bool
    accumulate: bool
    batch_size: int | None
    in_place: str | None  # The argument that is both the first input and the output.
    k: int | None  # The length of each row's list of results.
    skipped: int  # How many of each row's columns other processes hold before these.


def options_of(axis: Axis, device: DeviceSpec, *others: Any, **named: Any) -> Options:
    """Takes the arguments of `_checked_options`, and remembers the answer."""
    if type(axis) is tuple:  # The cache tells True from 1, but not within a tuple.
        _check_axis(axis)
    plain = None if device is None else plain_spec(device)
    try:
        return _remembered_options(axis, plain, *others, **named)
    except TypeError:  # It may only be that something has no hash, which names no argument.
        pass
    return _checked_options(axis, plain, *others, **named)


def _checked_options(
    axis: Axis,
    device: Any,
    dtype: Any = None,
    groups: int = 1,
    causal: Causal = False,
    window: int | None = None,
    keepdims: bool = False,
    accumulate: bool = False,
    batch_size: int | None = None,
    in_place: str | None = None,
    k: int | None = None,
    skipped: int = 0,
) -> Options:
    _check_axis(axis)
    flags = checked_flag("keepdims", keepdims), checked_flag("accumulate", accumulate)
    used = None if batch_size is None else checked_int("batch_size", batch_size)
    dtype, groups = checked_dtype(dtype), checked_int("groups", groups)
    masks = checked_causal(causal), checked_window(window, causal)
    return Options(axis, device, dtype, groups, *masks, *flags, used, in_place, k, skipped)


_remembered_options = lru_cache(maxsize=1024, typed=True)(_checked_options)


def checked_axes(axis: Axis, rank: int) -> Axes:
    """The axes, sorted and not negative."""
    if axis is None:
        return tuple(range(rank))
    given, span = axis if isinstance(axis, tuple) else (axis,), max(rank, 1)  # A number is a row.
    axes = set()
    for one in map(int, given):
        if not -span <= one < span:
            raise np.exceptions.AxisError(one, rank)
        axes.add(one % span)
    if len(axes) < len(given):
        raise ValueError(f"axis={axis!r} names an axis twice")
    return tuple(sorted(axes)) if rank else ()


def _check_axis(axis: Any) -> None:
    if axis is not None and not all(map(_is_int, axis if isinstance(axis, tuple) else (axis,))):
        raise TypeError(f"axis must be an int, a tuple of ints or None, not {axis!r}")


def only_axis(axes: Axes, argument: str) -> int:
    if len(axes) != 1:
        raise ValueError(f"{argument} needs exactly one axis, not the axes {axes}")
    return axes[0]


def reduced_shape(shape: Shape, axes: Axes, keepdims: bool) -> Shape:
    if keepdims:
        return tuple([1 if i in axes else extent for i, extent in enumerate(shape)])
    return tuple([extent for i, extent in enumerate(shape) if i not in axes])


def checked_int(name: str, value: Any) -> int:
    if type(value) is not int and not _is_int(value):
        raise TypeError(f"{name} must be an int, not {value!r}")
    return int(value)


def _is_int(value: Any) -> bool:
    return isinstance(value, (int, np.integer)) and not isinstance(value, bool)


def checked_number(name: str, given: Any, wanted: str, suits: Callable[[float], bool]) -> float:
    if type(given) is float and suits(given):
        return given
    problem = "{} must be {}, not {!r}".format
    if isinstance(given, (str, bytes, bool, np.bool_, np.complexfloating)):
        raise TypeError(problem(name, wanted, given))
    if not isinstance(given, (float, int)):
        check_constant(name, given)
    try:
        value = float(given)
    except OverflowError:
        value = np.inf
    except (TypeError, ValueError):
        raise TypeError(problem(name, wanted, given)) from None
    if not suits(value):
        raise ValueError(problem(name, wanted, given))
    return value


def check_constant(name: str, given: Any) -> None:
    if why := kind_of(given).why_not_constant(given):
        remedy = _REMEDIES.get(name, "write the activation in PyTorch")
        raise ValueError(f"{name} {why}, but would be taken as a constant; {remedy} instead")


def checked_flag(name: str, value: Any) -> bool:
    if not (isinstance(value, (int, np.integer, np.bool_)) and value in (0, 1)):
        raise TypeError(f"{name} must be True or False, not {value!r:.80}")
    return bool(value)


def checked_causal(causal: Any) -> Causal:
    if not isinstance(causal, str):
        return checked_flag("causal", causal)
    if causal not in ("end", "lengths"):
        raise ValueError(f'causal must be True or False, "end" or "lengths", not {causal!r:.80}')
    return "end" if causal == "end" else "lengths"


def checked_window(window: Any, causal: Any) -> int | None:
    if window is None:
        return None
    if (positions := checked_int("window", window)) < 1:
        raise ValueError(f"window={positions} must be at least 1, the query's own position")
    if not causal:
        raise ValueError(f"window={positions} ends at the diagonal, and so needs causal=True")
    return positions


def check_reduction(reduction: Any) -> None:
    if not isinstance(reduction, str) or reduction not in _REDUCTIONS:
        raise ValueError(f"reduction={reduction!r} is unknown; it must be one of {_REDUCTIONS}")


def checked_dtype(dtype: Any) -> DType | None:
    """From NumPy's or PyTorch's spelling, or a name."""
    if dtype is None or isinstance(dtype, DType):
        return dtype
    found = DTYPES.get(str(dtype).removeprefix("torch."))
    with suppress(TypeError, ValueError):
        found = found or DTYPES.get(np.dtype(dtype).name)
    if not (found and found.is_float):
        raise TypeError(f"dtype must be float16, bfloat16, float32 or float64, not {dtype!r:.80}")
    return found
