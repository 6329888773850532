"""Replays a call on a GPU's tensors that is like an earlier one."""

from collections.abc import Callable, Hashable
from functools import partial
from types import NoneType
from typing import Any

import torch

from .._arrays.kind import QUEUE, NeedsView, Signature
from .._arrays.torch import signature_of_memory
from .._core.cache import Cache
from .._ops.activations.value import Activation
from .._runtime.replay import current_trace, traced
from .._runtime.temperature import LEAST_ORDINARY, MOST_ORDINARY
from ._schema import Arguments

PLAIN = torch.Tensor, torch.nn.Parameter
_IMMUTABLE = {NoneType, bool, int, float, str, torch.dtype, Activation}

# A call's entry is _SEEN, and from its second time a replay, or None if it does more than one can.
_replays, _SEEN = Cache(), False


def replayed(function: Callable[..., Any], arguments: Arguments, *others: Hashable) -> Any:
    """`function(arguments, *others)`, where nothing watches and no gradient is recorded."""
    outline, tensors, temperature = [function, others], [], None
    for name, value in arguments.items():
        kind = type(value)
        if kind in PLAIN and (signature := _signature_on_a_gpu(value)):
            outline += name, signature
            tensors.append(value)
        elif name == "temperature" and _may_vary(value):
            temperature = value
            outline += name, float
        elif kind in _IMMUTABLE:
            outline += name, kind, value  # True equals 1, but is no axis.
        else:
            return function(arguments, *others)
    if current_trace.get():  # An outer trace must see every step.
        return function(arguments, *others)

    if replay := _replays.get(key := (*outline,)):
        return replay(tensors, temperature)
    if replay is _SEEN and len({*map(id, tensors)}) == len(tensors):
        results, replay = traced(partial(function, arguments, *others), tensors, temperature)
        _replays.keep(key, replay)
        return results
    if key not in _replays:  # A new length, or a number on a schedule, may never come again.
        _replays.keep(key, _SEEN)
    return function(arguments, *others)


def _signature_on_a_gpu(tensor: torch.Tensor) -> Signature | None:
    try:
        signature = signature_of_memory(tensor)
    except NeedsView:
        return None
    return signature if signature[QUEUE] else None


def _may_vary(temperature: Any) -> bool:
    """One replay serves all such temperatures."""
    is_ordinary = type(temperature) is float and LEAST_ORDINARY <= temperature <= MOST_ORDINARY
    return is_ordinary and temperature != 1
