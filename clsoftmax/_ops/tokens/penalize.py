"""Lowers the logits of tokens that a row has had already."""

from typing import Any

import numpy as np

from ..._arrays import never_traced
from ..._core.docstrings import with_shared_parameters
from ..._core.operands import Holds, Operand, Span
from ..._core.operation import Operation
from ..._host.numpy.rows import Rows, Table
from ..._runtime.arguments import options_of
from ..._runtime.devices import DeviceSpec
from ..._runtime.dispatch import dispatch
from ..options import FINITE, POSITIVE, option, with_options
from ..statistics import WEIGHTS

_PENALTIES = option("repetition", POSITIVE), option("frequency", FINITE), option("presence", FINITE)


def _penalize(
    rows: Rows, x: Table, tokens: Any, repetition: Any, frequency: Any, presence: Any
) -> Any:
    places = (tokens + x.shape[1] * np.arange(len(x))[:, None])[tokens >= 0]
    counts = np.bincount(places, minlength=x.size).reshape(x.shape)
    scaled = np.where(x < 0, x * repetition, x / repetition)
    return np.where(counts, scaled - (frequency * counts + presence), x)


PENALIZE = Operation(
    "penalize",
    (
        Operand("x", holds=Holds.LOGITS, argument="logits"),
        Operand("tokens", Span.LIST, Holds.COLUMNS, broadcasts=True),
    ),
    _penalize,
    WEIGHTS,
    on_tokens=True,
)


@never_traced
@with_shared_parameters
def penalize(
    logits: Any,
    tokens: Any,
    *,
    repetition: Any = 1.0,
    frequency: Any = 0.0,
    presence: Any = 0.0,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """Lowers the logits of the tokens that each row has seen, along the last axis.

    With `out=logits`, a kernel touches only those tokens. Each penalty may be an array with a value
    for each row.

    Parameters
    ----------
    tokens : array of integers
        Each row's history along its last axis, padded with negative numbers. Its other axes
        broadcast. A token past the row's end is a ValueError on the host, and on a device makes
        its row NaN.
    repetition : float or array
        Divides a seen token's logit, or multiplies a negative one. It is positive.
    frequency : float or array
        Is then subtracted once for each time that the token was seen.
    presence : float or array
        Is subtracted once.

    Returns
    -------
    array
        In the shape of `logits`.

    Examples
    --------
    >>> cs.penalize([4.0, -1.0, 2.0], [0, 1, 1, -1], repetition=2, frequency=0.5)
    array([ 1.5, -3. ,  2. ])
    """
    if isinstance(tokens, list) and len({len(each) for each in tokens if type(each) is list}) > 1:
        raise ValueError("tokens has histories of several lengths; pad the shorter ones with -1")
    options, arrays = options_of(-1, device), [logits, tokens]
    given = repetition, frequency, presence
    if any(each is None for each in given):
        raise TypeError("repetition, frequency and presence must be numbers or arrays, not None")
    operation, numbers = with_options(PENALIZE, arrays, _PENALTIES, given)
    return dispatch(operation, arrays, out, options, 1.0, numbers)
