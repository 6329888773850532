"""Where every call comes in. It finds the prepared call for its arrays, and runs that.

Checking and planning cost many times what a small kernel does, so both are cached, at two levels.
A `CallSpec` serves all shapes, and a prepared call serves one. A new temperature, or any other
scalar, prepares nothing.
"""

import os
from functools import partial
from typing import Any

from .._arrays import SIGNERS, signature_of
from .._arrays.kind import QUEUE, NeedsView
from .._core.cache import Cache
from .._core.operation import Operation
from .arguments import Options
from .device_call import DeviceCall, MixedCall
from .host_call import HostCall
from .named_queue import run_on, strays_among
from .replay import current_trace
from .spec import CallSpec, views_of
from .spellings import NamedQueue
from .temperature import LEAST_ORDINARY, MOST_ORDINARY, with_temperature

host_calls = Cache()  # Calls on a device's arrays are kept with its context, and go when that does.


def spread(out: Any, arrays: list[Any], names: str) -> Any:
    """The first of the pair `out` joins `arrays`. This gives what `dispatch` takes as `out`."""
    if out is None:
        return None
    if not isinstance(out, tuple | list) or len(out) != 2 or any(each is None for each in out):
        raise TypeError(f"out must be a pair of arrays, for {names}, not {out!r:.80}")
    arrays.append(out[0])
    return out[1]


def dispatch(
    operation: Operation,
    arrays: list[Any],
    out: Any,
    options: Options,
    temperature: Any = 1.0,
    parameters: tuple[Any, ...] = (),
) -> Any:
    """`arrays` has the operation's inputs, and is used up. Several results come as a list.

    Where the caller gives several outputs, all but the last follow the inputs in `arrays`.
    """
    named = options.device.adopted() if type(options.device) is NamedQueue else None
    if named and (strays := strays_among([*arrays, out], named)):
        rest = options, temperature, parameters
        return run_on(named, strays, partial(dispatch, operation), arrays, out, *rest)
    if type(temperature) is not float or not LEAST_ORDINARY <= temperature <= MOST_ORDINARY:
        operation, temperature = with_temperature(operation, arrays, temperature)
    if out is not None:
        arrays.append(out)

    views = None  # Only unusual arrays need them: lists, subclasses, and those to be refused.
    try:
        signatures = [SIGNERS[type(array)](array) for array in arrays]
    except NeedsView:
        signatures = []  # Viewing may raise, and should not do so inside this handler.
    if not signatures:
        views = views_of(operation, options, arrays)
        signatures = [*map(signature_of, arrays, views)]

    if queue := signatures[operation.lead][QUEUE] or signatures[-1][QUEUE] or named:
        cache, key = queue.context.prepared, (operation, options, *signatures)
    else:  # The default device, and whether NumPy has a shortcut, decide where host arrays go.
        default = os.environ.get("CLSOFTMAX_DEVICE") if options.device is None else None
        cache, key = host_calls, (operation, options, default, temperature == 1, *signatures)

    if not (call := cache.get(key)):
        outlines = [(queue, len(shape), *traits) for queue, shape, _, *traits in signatures]
        if not (spec := cache.get(spec_key := (operation, options, *outlines))):
            spec = cache.keep(spec_key, CallSpec(operation, options, arrays, views))
        if not spec.queue:
            call = HostCall(spec, arrays, views, temperature)
        elif views or spec.sent or not spec.is_uniform:
            call = MixedCall(spec, views, signatures)
        else:
            call = DeviceCall(spec, views, signatures)
        cache.keep(key, call)
    if trace := current_trace.get():
        return trace.run(call, arrays, views, temperature, parameters)
    return call.run(arrays, views, temperature, parameters)
