"""The way in for the operations whose elements stand alone."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .._arrays import SIGNERS, is_dask
from .._core.operation import Operation
from .._runtime.arguments import Options
from .._runtime.dispatch import dispatch
from .._runtime.spellings import check_can_travel


def on_elements(
    declare: Callable[..., Operation],
    key: tuple[Any, ...],
    arrays: list[Any],
    out: Any,
    options: Options,
    parameters: tuple[float, ...],
) -> Any:
    """`declare(*key)` gives the operation, here or on one of Dask's workers."""
    operation = declare(*key)
    lead = arrays[operation.lead]
    if type(lead) in SIGNERS or not is_dask(lead):
        return dispatch(operation, arrays, out, options, 1.0, parameters)
    from .._dask import on_each_chunk  # Dask is optional.

    check_can_travel(options.device)
    return on_each_chunk(partial(declare, *key), arrays, out, options, parameters)
