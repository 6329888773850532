"""Activation functions and their gradients."""

from typing import Any

from . import _operations as operations
from ._arrays import is_dask
from ._backends.numpy.activations import ALIASES, DEFINITIONS
from ._devices import DeviceSpec
from ._dispatch import dispatch

ACTIVATIONS: tuple[str, ...] = (*DEFINITIONS, *ALIASES)


def activate(x: Any, activation: str, *, out: Any = None, device: DeviceSpec = None) -> Any:
    """One of `ACTIVATIONS`, in any letter case, applied to each element of `x`."""
    if is_dask(x):
        from ._dask import activated  # Dask is optional.

        return activated(x, _known(activation), out, device)
    return dispatch(operations.activate(_known(activation)), {"x": x}, out, device)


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
    return dispatch(operation, {"dy": dy, **source}, out, device, accumulate=accumulate)


def activate_array(x: Any, activation: str, *, device: DeviceSpec = None) -> Any:
    """`activate` in place. Returns `x`."""
    return dispatch(operations.activate(_known(activation)), {"x": x}, x, device, out_name="x")


def gradient_array(
    y: Any, activation: str, delta: Any, *, x: Any = None, device: DeviceSpec = None
) -> Any:
    """Multiplies `delta` in place by the slope where the activation's output is `y`.

    If the input `x` is given, the slope is found from that instead. Returns `delta`.
    """
    operation, source = _backward(activation, x, y)
    return dispatch(operation, {"delta": delta, **source}, delta, device, out_name="delta")


def _known(activation: str) -> str:
    """The table's own name, so that a caller's text goes no further."""
    wanted = activation.lower() if isinstance(activation, str) else None
    for name in ACTIVATIONS:
        if name == wanted:
            return ALIASES.get(name, name)
    from difflib import get_close_matches  # It is slow to import.

    nearest = get_close_matches((wanted or "")[:80], ACTIVATIONS, n=1)
    advice = f"did you mean {nearest[0]!r}? It" if nearest else "it"
    raise ValueError(
        f"activation={activation!r:.80} is unknown; {advice} must be one of {ACTIVATIONS}"
    )


def _backward(activation: str, x: Any, y: Any) -> tuple[operations.Operation, dict[str, Any]]:
    name = _known(activation)
    if x is not None:
        return operations.activate_backward(name, "x"), {"x": x}
    if y is None:
        raise ValueError(f"the slope of {activation!r} needs its input x or its output y")
    if DEFINITIONS[name].slope_from_y is None:
        raise ValueError(f"the slope of {activation!r} needs x; it cannot be told from y alone")
    return operations.activate_backward(name, "y"), {"y": y}
