"""Activation functions and their gradients."""

from functools import cache, partial
from typing import Any

import numpy as np

from .._arrays import is_dask
from .._core.operands import Operand
from .._core.operation import Operation, register
from .._host.numpy.rows import Rows, Table
from .._runtime.arguments import options_of
from .._runtime.devices import DeviceSpec
from .._runtime.dispatch import dispatch
from .activation_formulas import ALIASES, DEFINITIONS

ACTIVATIONS: tuple[str, ...] = (*DEFINITIONS, *ALIASES)
_NAMES = {name: ALIASES.get(name, name) for name in ACTIVATIONS}


def _activate(rows: Rows, x: Table) -> Any:
    return np.where(np.isnan(x), x, DEFINITIONS[rows.operation.activation].value(x))


def _activate_backward(rows: Rows, dy: Table, x: Any = None, y: Any = None) -> Any:
    """A NaN comes only from a NaN: zero times infinity is 0."""
    definition: Any = DEFINITIONS[rows.operation.activation]
    at, slope = (x, definition.slope_from_x) if y is None else (y, definition.slope_from_y)
    product = dy * slope(at)
    return np.where(np.isnan(at) | np.isnan(dy), np.nan, np.where(np.isnan(product), 0, product))


@cache
def forward_of(name: str) -> Operation:
    return Operation("activate", (Operand("x"),), _activate, activation=name)


@cache
def backward_of(name: str, source: str) -> Operation:
    """`source` is "x" or "y": what the slope is found from."""
    inputs = Operand("dy"), Operand(source)
    return Operation("activate_backward", inputs, _activate_backward, activation=name)


def activate(x: Any, activation: str, *, out: Any = None, device: DeviceSpec = None) -> Any:
    """One of `ACTIVATIONS`, in any letter case, applied to each element of `x`."""
    operation, options = forward_of(_known(activation)), options_of(None, device)
    if not is_dask(x):
        return dispatch(operation, [x], out, options)
    from .._dask import on_each_chunk  # Dask is optional.

    function = partial(activate, activation=operation.activation, device=device)
    return on_each_chunk(operation, function, x, out)


def activate_backward(
    dy: Any,
    activation: str,
    *,
    x: Any = None,
    y: Any = None,
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`dy` times the activation's slope: at its input `x` if given, else at its output `y`.

    With `accumulate`, it is added to `out`.
    """
    operation, source = _backward(activation, x, y)
    return dispatch(operation, [dy, source], out, options_of(None, device, accumulate=accumulate))


def activate_array(x: Any, activation: str, *, device: DeviceSpec = None) -> Any:
    """`activate` in place. Returns `x`."""
    return dispatch(forward_of(_known(activation)), [x], x, options_of(None, device, in_place="x"))


def gradient_array(
    y: Any, activation: str, delta: Any, *, x: Any = None, device: DeviceSpec = None
) -> Any:
    """Multiplies `delta` in place by the slope where the activation's output is `y`.

    If the input `x` is given, the slope is found from that instead. Returns `delta`.
    """
    operation, source = _backward(activation, x, y)
    return dispatch(operation, [delta, source], delta, options_of(None, device, in_place="delta"))


def _known(activation: str) -> str:
    """The table's own name, so that a caller's text goes no further."""
    wanted = activation.lower() if isinstance(activation, str) else ""
    if name := _NAMES.get(wanted):
        return name
    from difflib import get_close_matches  # It is slow to import.

    nearest = get_close_matches(wanted[:80], ACTIVATIONS, n=1)
    advice = f"did you mean {nearest[0]!r}? It" if nearest else "it"
    raise ValueError(
        f"activation={activation!r:.80} is unknown; {advice} must be one of {ACTIVATIONS}"
    )


def _backward(activation: str, x: Any, y: Any) -> tuple[Operation, Any]:
    name = _known(activation)
    if x is not None:
        return backward_of(name, "x"), x
    if y is None:
        raise ValueError(f"the slope of {activation!r} needs its input x or its output y")
    if DEFINITIONS[name].slope_from_y is None:
        raise ValueError(f"the slope of {activation!r} needs x; it cannot be told from y alone")
    return backward_of(name, "y"), y


register(activate, activate_backward, forward_of("linear"))
