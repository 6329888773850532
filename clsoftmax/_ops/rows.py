"""The way in for the operations that take masks and Dask arrays."""

from typing import Any

from .._arrays import SIGNERS, is_dask
from .._core.operands import BIAS, LENGTHS, MASK
from .._core.operation import Operation, extended
from .._runtime.arguments import Options
from .._runtime.dispatch import dispatch
from .._runtime.spellings import check_can_travel


def along_rows(
    operation: Operation,
    arrays: list[Any],
    out: Any,
    options: Options,
    temperature: Any,
    bias: Any,
    mask: Any,
    lengths: Any,
) -> Any:
    """Each option that is given extends the operation, so the others are not compiled in."""
    lead = arrays[-1]
    if options.causal or bias is not None or mask is not None or lengths is not None:
        added = []
        for operand, array in (BIAS, bias), (MASK, mask), (LENGTHS, lengths):
            if array is not None:
                added.append(operand)
                arrays.append(array)
        operation = extended(operation, *added, capped=bool(options.causal))
    if type(lead) in SIGNERS or not is_dask(lead):
        return dispatch(operation, arrays, out, options, temperature)
    from .._dask import lazily  # Dask is optional.

    check_can_travel(options.device)
    return lazily(operation, arrays, out, options, temperature)
