"""Activation functions, plain and gated, and their gradients."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..._arrays import is_dask, outline_of
from ..._core.docstrings import with_shared_parameters
from ..._core.dtypes import DType, dtype_of
from ..._core.operation import register
from ..._core.views import HostView
from ..._runtime.arguments import Options, options_of
from ..._runtime.devices import DeviceSpec
from ..._runtime.dispatch import spread
from ..elements import on_elements
from .operations import operation_for
from .tracing import Traced
from .value import Activation, as_activation, definition_for, from_parts, parts_of, within_formula


@with_shared_parameters
def activate(
    x: Any,
    activation: str | Activation,
    *,
    bias: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """An activation f, applied to each element.

    Parameters
    ----------
    x : array
        The input, which may be a Dask array.
    bias : array, optional
        Is added to `x` first. It broadcasts.

    Returns
    -------
    array
        `f(x + bias)`.

    Examples
    --------
    >>> cs.activate([[-1, 2], [3, -4]], "relu", bias=[0, 1]).tolist()
    [[0.0, 3.0], [3.0, 0.0]]
    """
    if type(x) is Traced and out is None:
        return within_formula(as_activation(activation), x if bias is None else x + bias)
    return _forward(x, as_activation(activation), bias, out, options_of(None, device))


@with_shared_parameters
def activate_backward(
    dy: Any,
    activation: str | Activation,
    *,
    x: Any = None,
    y: Any = None,
    bias: Any = None,
    accumulate: bool = False,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient of `activate`: `dy` times the activation's slope.

    Parameters
    ----------
    x : array, optional
        The forward input. Some activations need it, and it is used wherever it is given.
    y : array, optional
        The forward result, from which the slope is found without `x`.
    bias : array, optional
        As in the forward call. `y` holds it already, so it matters only beside `x`.

    Returns
    -------
    array
        The gradient for `x`. The bias's is its sum over the axes along which the bias repeats.

    Examples
    --------
    >>> cs.activate_backward([1, 1], "sigmoid", y=[0.5, 0.25]).tolist()
    [0.25, 0.1875]
    """
    options = options_of(None, device, accumulate=accumulate)
    return _backward(dy, activation, x, y, bias, out, options)


@with_shared_parameters
def activate_array(
    x: Any, activation: str | Activation, *, bias: Any = None, device: DeviceSpec = None
) -> Any:
    """`activate` in place, as in darknet.

    Parameters
    ----------
    x : array
        Is replaced by `f(x + bias)`.
    bias : array, optional
        It broadcasts.

    Returns
    -------
    array
        `x` itself.

    Examples
    --------
    >>> x = np.float32([-2, 3])
    >>> cs.activate_array(x, "relu", bias=1) is x, x.tolist()
    (True, [0.0, 4.0])
    """
    return _forward(x, as_activation(activation), bias, x, options_of(None, device, in_place="x"))


@with_shared_parameters
def gradient_array(
    y: Any,
    activation: str | Activation,
    delta: Any,
    *,
    x: Any = None,
    bias: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`activate_backward` in place, as in darknet.

    Parameters
    ----------
    y : array
        The activation's output.
    delta : array
        The gradient for `y`. It is multiplied by the slope.
    x : array, optional
        The activation's input. Some activations need it, and it is used wherever it is given.
    bias : array, optional
        As in the forward call. `y` holds it already, so it matters only beside `x`.

    Returns
    -------
    array
        `delta` itself.

    Examples
    --------
    >>> cs.gradient_array(np.float32([0, 4]), "relu", np.float32([5, 5])).tolist()
    [0.0, 5.0]
    """
    return _backward(
        delta, activation, x, y, bias, delta, options_of(None, device, in_place="delta")
    )


@with_shared_parameters
def activate_gated(
    x: Any, up: Any, activation: str | Activation, *, out: Any = None, device: DeviceSpec = None
) -> Any:
    """A gated activation in one pass: SwiGLU with "silu", and GeGLU with "gelu".

    Parameters
    ----------
    x : array
        The gate's input.
    up : array
        What the gate multiplies, in the shape of `x`. The two may be views of one array.

    Returns
    -------
    array
        `f(x) * up`.

    Examples
    --------
    >>> both = np.float32([[-1, 2, 10, 20]])
    >>> cs.activate_gated(both[:, :2], both[:, 2:], "relu").tolist()
    [[0.0, 40.0]]
    """
    return _applied("gated", as_activation(activation), [up, x], out, options_of(None, device))


@with_shared_parameters
def activate_gated_backward(
    dy: Any,
    x: Any,
    up: Any,
    activation: str | Activation,
    *,
    accumulate: bool = False,
    out: tuple[Any, Any] | None = None,
    device: DeviceSpec = None,
) -> tuple[Any, Any]:
    """Both gradients of `activate_gated`, in one pass.

    Parameters
    ----------
    x : array
        As in the forward call.
    up : array
        As in the forward call.
    out : pair of arrays, optional
        Take the two gradients. They may be views of one array, and may be inputs.

    Returns
    -------
    (array, array)
        The gradients for `x` and for `up`.

    Examples
    --------
    >>> dx, dup = cs.activate_gated_backward([1, 1], [-1, 2], [10, 20], "relu")
    >>> dx.tolist(), dup.tolist()
    ([0.0, 20.0], [0.0, 2.0])
    """
    arrays, options = [dy, up, x], options_of(None, device, accumulate=accumulate)
    out = spread(out, arrays, "dx and dup")
    dx, dup = _applied("gated slopes", as_activation(activation), arrays, out, options)
    return dx, dup


def _forward(x: Any, activation: Activation, bias: Any, out: Any, options: Options) -> Any:
    if bias is None:
        return _applied("value", activation, [x], out, options)
    return _applied("value with a bias", activation, [x, bias], out, options)


def _backward(dy: Any, given: Any, x: Any, y: Any, bias: Any, out: Any, options: Options) -> Any:
    activation = as_activation(given)
    if x is not None and bias is not None:
        return _applied("slope with a bias", activation, [dy, x, bias], out, options)
    if x is not None:
        return _applied("slope", activation, [dy, x], out, options)

    definition, (formula, values) = definition_for(activation), parts_of(activation)
    if y is None:
        raise ValueError(f"the slope of {given!r} needs its input x or its output y")
    if definition.slope_from_y is None or not definition.y_tells_slope(*values):
        raise ValueError(f"the slope of {given!r} needs x; it cannot be told from y alone")
    if definition.clamps:  # Where `y` has reached a bound, it holds that as its own type rounds it.
        dtype = dtype_of("y", y.dtype) if is_dask(y) else outline_of("y", y)[2]
        activation = from_parts(formula, _rounded(values, dtype))
    return _applied("slope from y", activation, [dy, y], out, options)


@lru_cache(maxsize=256)
def _rounded(values: tuple[float, ...], dtype: DType) -> tuple[float, ...]:
    if not dtype.is_float:
        return values
    stored = HostView(np.empty(len(values), dtype.storage), dtype)
    with np.errstate(over="ignore"):
        stored.assign(np.array(values))
    return (*stored.values().tolist(),)


def _applied(
    form: str, activation: Activation, arrays: list[Any], out: Any, options: Options
) -> Any:
    formula, values = parts_of(activation)
    return on_elements(operation_for, (form, formula, len(values)), arrays, out, options, values)


register(activate, activate_backward, operation_for("value", "linear", 0))
register(activate_gated, activate_gated_backward, operation_for("gated", "linear", 0))
