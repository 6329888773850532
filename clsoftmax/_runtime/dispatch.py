"""Where every call comes in. It finds the prepared call for its arrays, and runs that.

Checking and planning cost many times what a small kernel does, so both are cached, at two levels.
A `CallSpec` serves all shapes, and a prepared call serves one. Numbers such as the temperature are
in neither key.
"""

import os
from typing import Any

from .._arrays import SIGNERS, signature_of
from .._core.cache import Cache
from .._core.operation import Operation
from .arguments import Options
from .device_call import DeviceCall, MixedCall
from .host_call import HostCall
from .spec import CallSpec, views_of
from .temperature import LEAST_ORDINARY, MOST_ORDINARY, with_temperature

host_calls = Cache()  # Calls on a device's arrays are kept with its context, and go when that does.


def dispatch(
    operation: Operation,
    arrays: list[Any],
    out: Any,
    options: Options,
    temperature: Any = 1.0,
    parameters: tuple[Any, ...] = (),
) -> Any:
    """`arrays` has the operation's inputs, and is used up. Several results come as a list."""
    if type(temperature) is not float or not LEAST_ORDINARY <= temperature <= MOST_ORDINARY:
        operation, temperature = with_temperature(operation, arrays, temperature)
    if out is not None:
        arrays.append(out)

    try:
        views, signatures = None, [SIGNERS[type(array)](array) for array in arrays]
    except KeyError:  # Such as a list, a subclass, or an array that must be refused.
        views, signatures = None, []
    if not signatures:
        views = views_of(operation, options, arrays)
        signatures = [*map(signature_of, arrays, views)]

    if queue := signatures[operation.lead][0] or signatures[-1][0]:
        cache, key = queue.context.prepared, (operation, options, *signatures)
    else:  # These two have a say in where host arrays go.
        default = os.environ.get("CLSOFTMAX_DEVICE") if options.device is None else None
        cache, key = host_calls, (operation, options, default, temperature == 1, *signatures)

    if not (call := cache.get(key)):
        structure = operation, options, *[(each[0], len(each[1]), each[3:]) for each in signatures]
        if not (spec := cache.get(structure)):
            spec = cache.keep(structure, CallSpec(operation, options, arrays, views))
        if not spec.queue:
            call = HostCall(spec, arrays, views, temperature)
        elif views or spec.sent or not spec.is_uniform:
            call = MixedCall(spec, views, signatures)
        else:
            call = DeviceCall(spec, views, signatures)
        cache.keep(key, call)
    return call.run(arrays, views, temperature, parameters)
