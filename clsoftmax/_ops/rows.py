"""The way in for the operations that take masks and Dask arrays."""

from typing import Any

from .._arrays import SIGNERS, is_dask
from .._core.operands import BIAS, LENGTHS, MASK
from .._core.operation import Operation, extended
from .._runtime.arguments import Options
from .._runtime.dispatch import dispatch, spread
from .._runtime.spellings import check_can_travel
from .options import LOGIT, option, with_cap, with_options

_SINK = (option("sink", LOGIT),)


def along_rows(
    operation: Operation,
    arrays: list[Any],
    out: Any,
    options: Options,
    temperature: Any,
    bias: Any,
    mask: Any,
    lengths: Any,
    softcap: Any = None,
    sink: Any = None,
) -> Any:
    """Each option that is given extends the operation, so the others are not compiled in."""
    lead = arrays[operation.lead]
    numbers: tuple[Any, ...] = ()
    if options.causal or bias is not None or mask is not None or lengths is not None:
        added = []
        for operand, array in (BIAS, bias), (MASK, mask), (LENGTHS, lengths):
            if array is not None:
                added.append(operand)
                arrays.append(array)
        limited, windowed = bool(options.causal), bool(options.window)
        operation = extended(operation, *added, limited=limited, windowed=windowed)
    if sink is not None:
        operation, numbers = with_options(operation, arrays, _SINK, (sink,))
    if softcap is not None:
        operation, cap = with_cap(operation, "softcap", softcap)
        numbers += cap
    if type(lead) in SIGNERS or not is_dask(lead):
        if out is not None and len(operation.outputs) > 1:
            out = spread(out, arrays, "the result and its sign")
        return dispatch(operation, arrays, out, options, temperature, numbers)
    from .._dask import lazily  # Dask is optional.

    check_can_travel(options.device)
    return lazily(operation, arrays, out, options, temperature, numbers)
