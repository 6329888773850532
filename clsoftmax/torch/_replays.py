"""Replays a call on a GPU's tensors that is like an earlier one."""

from collections.abc import Callable, Hashable
from functools import partial
from types import NoneType
from typing import Any

import torch

from .._arrays.kind import QUEUE, NeedsView
from .._arrays.torch import signature_of_memory
from .._core.cache import Cache
from .._ops.activations.value import Activation
from .._runtime.replay import current_trace, traced
from .._runtime.temperature import LEAST_ORDINARY, MOST_ORDINARY
from ._schema import Arguments

PLAIN = torch.Tensor, torch.nn.Parameter
_IMMUTABLE = {NoneType, bool, int, float, str, torch.dtype, Activation}

_replays = Cache()  # None marks a call that does more than a replay can.


def replayed(function: Callable[..., Any], arguments: Arguments, *constants: Hashable) -> Any:
    """`function(arguments, *constants)`, where nothing watches and no gradient is recorded."""
    outline, tensors, temperature = [function, constants], [], None
    try:
        for name, value in arguments.items():
            kind = type(value)
            if kind in PLAIN and (signature := signature_of_memory(value))[QUEUE]:
                outline += name, signature
                tensors.append(value)
            elif name == "temperature" and _may_vary(value):
                temperature = value
                outline += name, float
            elif kind in _IMMUTABLE:
                outline += name, kind, value  # True equals 1, but is no axis.
            else:
                raise NeedsView
    except NeedsView:
        outline = []
    if outline and not current_trace.get():  # An outer trace must see every step.
        if replay := _replays.get(key := (*outline,)):
            return replay(tensors, temperature)
        if key not in _replays:
            results, replay = traced(partial(function, arguments, *constants), tensors, temperature)
            _replays.keep(key, replay)
            return results
    return function(arguments, *constants)


def _may_vary(temperature: Any) -> bool:
    """One replay serves all such temperatures."""
    is_ordinary = type(temperature) is float and LEAST_ORDINARY <= temperature <= MOST_ORDINARY
    return is_ordinary and temperature != 1
