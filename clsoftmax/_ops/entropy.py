"""The entropy of a softmax, and its gradient. cl/ops/entropy.cl gives the formulas."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._core.docstrings import with_shared_parameters
from .._core.operands import OUT, Holds, Operand, Span
from .._core.operation import Operation, register
from .._host.numpy.rows import Rows, Table
from .._runtime.arguments import Axis, Causal, options_of
from .._runtime.devices import DeviceSpec
from .rows import along_rows
from .statistics import MOMENT, depths_of, log_weights


def _entropy(rows: Rows, x: Table, dy: Any = None) -> Any:
    entropy, _, slopes = depths_of(rows, *log_weights(rows, x))
    return entropy if dy is None else np.where(dy == 0, 0, slopes * dy / rows.temperature)


_LOGITS = Operand("x", holds=Holds.LOGITS, argument="logits")
ENTROPY = Operation(
    "entropy",
    (_LOGITS,),
    _entropy,
    MOMENT,
    (Operand("out", Span.ROW, Holds.REALS),),
    allows_coarse_exp=True,
)
ENTROPY_BACKWARD = replace(
    ENTROPY,
    name="entropy_backward",
    inputs=(Operand("dy", Span.ROW, Holds.REALS), _LOGITS),
    outputs=(OUT,),
    shares_template="entropy",
)


@with_shared_parameters
def entropy(
    logits: Any,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: Any = 1.0,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    window: int | None = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`-sum(p * log(p))` in nats, where `p` is `softmax` with the same options.

    It reads `logits` once and never stores `p`.

    Returns
    -------
    array
        A value for each row, which is float32 for 16-bit logits. A row with nothing left, or with
        only -inf, gives 0, and one with a NaN or a +inf gives NaN.

    Examples
    --------
    >>> cs.entropy([[0.0, 0.0], [0.0, 5.0]]).round(3)
    array([0.693, 0.04 ])
    """
    options = options_of(axis, device, dtype, 1, causal, window, keepdims)
    return along_rows(ENTROPY, [logits], out, options, temperature, bias, mask, lengths)


@with_shared_parameters
def entropy_backward(
    dy: Any,
    logits: Any,
    axis: Axis = -1,
    *,
    keepdims: bool = False,
    temperature: Any = 1.0,
    bias: Any = None,
    mask: Any = None,
    causal: Causal = False,
    lengths: Any = None,
    window: int | None = None,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `logits`, from the gradient `dy` for `entropy(logits)`.

    The options must be those of the forward call.

    Returns
    -------
    array
        The gradient, in the shape of `logits`. It is 0 at removed positions.

    Examples
    --------
    >>> cs.entropy_backward([1.0], [[0.0, 1.0]]).round(3)
    array([[ 0.197, -0.197]])
    """
    options = options_of(axis, device, dtype, 1, causal, window, keepdims, accumulate)
    arrays = [dy, logits]
    return along_rows(ENTROPY_BACKWARD, arrays, out, options, temperature, bias, mask, lengths)


register(entropy, entropy_backward, ENTROPY, ENTROPY_BACKWARD)
