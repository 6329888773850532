"""Where the public functions come in. A call like an earlier one skips the checks and the plan.

Those cost many times what a small kernel does. So the first call of each form takes the whole path
of a `Job`, and leaves a replay for the later ones.
"""

import logging
import os
from collections.abc import Hashable
from typing import Any

from ._arguments import Axis
from ._arrays import KNOWN_KINDS
from ._call import LossSettings
from ._devices import Device, DeviceSpec, spec_or_default
from ._job import Job
from ._operations import Operation
from ._parts import in_groups
from ._replay import Replay, replay_of

_log = logging.getLogger("clsoftmax")

# Options of these types are the same if they are equal. Not so a tuple, which may hold True for 1.
_PLAIN = frozenset([int, float, bool, str, type(None), Device, LossSettings])
_REMEMBERED = 2048

_host_replays: dict[Hashable, Replay] = {}  # Those for device arrays go when their context does.
if hasattr(os, "register_at_fork"):  # A child must choose its device anew.
    os.register_at_fork(after_in_child=_host_replays.clear)


def dispatch(
    operation: Operation,
    arrays: dict[str, Any],
    out: Any,
    device: DeviceSpec,
    axis: Axis = None,
    temperature: float = 1.0,
    groups: int = 1,
    keepdims: bool = False,
    accumulate: bool = False,
    out_name: str = "out",
    loss: LossSettings | None = None,
) -> Any:
    """Takes the arguments of a `Job`, and gives its results."""
    operands = [*arrays.values()] if out is None else [*arrays.values(), out]
    key: Any
    try:
        kind = KNOWN_KINDS[type(operands[0])]
        forms = tuple(map(kind.form, operands))
        queue = forms[0][0]
        replays = queue.context.replays if queue else _host_replays
        spec = device if queue else spec_or_default(device)
        options = axis, temperature, groups, keepdims, accumulate, spec, loss
        types = tuple(map(type, options))  # True equals 1, but only one of them may be valid.
        key = operation, forms, options, types
        replay = replays.get(key)
    except (KeyError, TypeError):  # Something has no form, or no hash.
        key = replay = None
    if replay and not _log.isEnabledFor(logging.DEBUG):
        results = replay(operands)
        if results is not None:
            return results

    rest: Any = {"keepdims": keepdims, "accumulate": accumulate, "out_name": out_name}
    job = Job(operation, arrays, out, device, axis, temperature, loss=loss, **rest)
    call = in_groups(job.call, groups)
    results = job.run(call)
    if key and _PLAIN.issuperset(types) and (replay := replay_of(job, call, kind)):
        if len(replays) >= _REMEMBERED:
            replays.clear()
        replays[key] = replay
    return results
