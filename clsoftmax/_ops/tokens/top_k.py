"""Each row's first k tokens, with their logits or probabilities."""

from typing import Any, Literal, NamedTuple

import numpy as np

from ..._core.docstrings import with_shared_parameters
from ..._core.operands import MASK, Holds, Operand, Parameter, Span
from ..._core.operation import Operation, extended
from ..._host.numpy.rows import Rows, Table
from ..._runtime.arguments import checked_int, options_of
from ..._runtime.devices import DeviceSpec
from ..._runtime.dispatch import dispatch, spread
from ..._runtime.temperature import with_temperature
from ..statistics import WEIGHTS
from .filters import first_in_rank, log_of_weight

_FORMS = "logits", "log_softmax", "softmax", "renormalized"


class TopK(NamedTuple):
    values: Any
    indices: Any


def _top_k(rows: Rows, x: Table, k: int, form: int) -> Any:
    x = x.astype(rows.real).astype(np.float64)  # So that the same integers tie as in a kernel.
    sizes = np.abs(x).view(np.int64)  # These keys put NaN first, which floats cannot.
    keys = np.where(np.isnan(x), np.iinfo(np.int64).max, np.where(x < 0, -sizes, sizes))
    columns = np.nonzero(first_in_rank(keys, np.full((len(x), 1), k)))[1].reshape(-1, k)
    order = np.argsort(-np.take_along_axis(keys, columns, 1), kind="stable")
    indices = np.take_along_axis(columns, order, 1)
    top, name = np.take_along_axis(x, indices, 1), _FORMS[form]
    if name == "logits":
        return rows.as_logit(top), indices

    maximum = top[:, :1]
    among, first = (top, 0) if name == "renormalized" else (x, indices[:, :1])
    log_sum = log_of_weight(np.exp(rows.below_max(among, maximum)), first) + (maximum - maximum)
    logs = np.where(top == -np.inf, top, rows.below_max(top, maximum) - log_sum)
    return logs if name == "log_softmax" else np.exp(logs), indices


TOP_K = Operation(
    "top_k",
    (Operand("x", holds=Holds.LOGITS),),
    _top_k,
    WEIGHTS,
    (
        Operand("out", Span.LIST, argument="out[0]"),
        Operand("indices", Span.LIST, Holds.COLUMNS, argument="out[1]"),
    ),
    (Parameter("form", is_integer=True),),
    on_tokens=True,
)


@with_shared_parameters
def top_k(
    x: Any,
    k: int,
    axis: int = -1,
    *,
    values: Literal["logits", "log_softmax", "softmax", "renormalized"] = "log_softmax",
    temperature: Any = 1.0,
    mask: Any = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> TopK:
    """Each row's k greatest, in order. NaN comes first, and of equal ones the lower index does.

    Parameters
    ----------
    x : array
        The logits.
    k : int
        From 0 to the length of the axis.
    axis : int
        The axis of the tokens, which has the length k in the results.
    values : "logits", "log_softmax", "softmax" or "renormalized"
        What to give for each: `x / temperature`; its log-probability or probability in the whole
        row; or its probability among the k alone, as in a mixture of experts' router.
    out : pair of arrays, optional
        Takes both results. They may overlap neither each other nor an input.

    Returns
    -------
    TopK
        The named tuple `(values, indices)`. The indices are int64, and are distinct and in range
        whatever the row holds. A -inf or a removed position has the value -inf, or 0 as a
        probability.

    Examples
    --------
    >>> values, indices = cs.top_k([0.0, 2.0, 1.0, 2.0], 2, values="renormalized")
    >>> values, indices
    (array([0.5, 0.5]), array([1, 3]))
    """
    if type(values) is not str or values not in _FORMS:
        raise ValueError(f"values={values!r:.80} is unknown; it must be one of {_FORMS}")
    options = options_of(axis, device, dtype, k=checked_int("k", k))
    operation, arrays = (TOP_K, [x]) if mask is None else (extended(TOP_K, MASK), [x, mask])
    if out is not None:  # The outputs must come after a temperature for each row.
        operation, temperature = with_temperature(operation, arrays, temperature)
        out = spread(out, arrays, "the values and their indices")
    return TopK(*dispatch(operation, arrays, out, options, temperature, (_FORMS.index(values),)))
