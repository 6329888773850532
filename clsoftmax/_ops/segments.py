"""Softmax and its relatives on each segment of an axis, and their gradients."""

from typing import Any

from .._core.docstrings import with_shared_parameters
from .._core.operation import register, segmented
from .._runtime.arguments import Axis, options_of
from .._runtime.devices import DeviceSpec
from .._runtime.dispatch import dispatch
from .logsumexp import LOGSUMEXP, LOGSUMEXP_BACKWARD
from .softmax import LOG_SOFTMAX, LOG_SOFTMAX_BACKWARD, SOFTMAX, SOFTMAX_BACKWARD

SEGMENT_SOFTMAX = segmented(SOFTMAX)
SEGMENT_SOFTMAX_BACKWARD = segmented(SOFTMAX_BACKWARD)
SEGMENT_LOG_SOFTMAX = segmented(LOG_SOFTMAX)
SEGMENT_LOG_SOFTMAX_BACKWARD = segmented(LOG_SOFTMAX_BACKWARD)
SEGMENT_LOGSUMEXP = segmented(LOGSUMEXP)
SEGMENT_LOGSUMEXP_BACKWARD = segmented(LOGSUMEXP_BACKWARD)


@with_shared_parameters
def segment_softmax(
    x: Any,
    offsets: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """A softmax over each segment of `axis`. Segments may be empty, and of any mix of sizes.

    Parameters
    ----------
    x : array
        The logits.
    axis : int
        The axis that is cut into segments.

    Returns
    -------
    array
        The probabilities, in the shape of `x`. Those of each segment sum to 1.

    Examples
    --------
    >>> cs.segment_softmax(np.zeros(5), [0, 2, 5]).round(3)
    array([0.5  , 0.5  , 0.333, 0.333, 0.333])
    """
    return dispatch(
        SEGMENT_SOFTMAX, [x, offsets], out, options_of(axis, device, dtype), temperature
    )


@with_shared_parameters
def segment_log_softmax(
    x: Any,
    offsets: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`log_softmax` over each segment of `axis`.

    Parameters
    ----------
    x : array
        The logits.
    axis : int
        The axis that is cut into segments.

    Returns
    -------
    array
        The log-probabilities, in the shape of `x`.

    Examples
    --------
    >>> cs.segment_log_softmax(np.zeros(3), [0, 2, 3]).round(3)
    array([-0.693, -0.693,  0.   ])
    """
    return dispatch(
        SEGMENT_LOG_SOFTMAX, [x, offsets], out, options_of(axis, device, dtype), temperature
    )


@with_shared_parameters
def segment_logsumexp(
    x: Any,
    offsets: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`logsumexp` over each segment of `axis`.

    Parameters
    ----------
    x : array
        The logits.
    axis : int
        The axis that is cut into segments.

    Returns
    -------
    array
        In the shape of `x`, but with a value for each segment along `axis`: -inf for an empty one.

    Examples
    --------
    >>> cs.segment_logsumexp([0.0, 0.0, 5.0], [0, 2, 2, 3]).round(3)
    array([0.693,  -inf, 5.   ])
    """
    return dispatch(
        SEGMENT_LOGSUMEXP, [x, offsets], out, options_of(axis, device, dtype), temperature
    )


@with_shared_parameters
def segment_softmax_backward(
    dy: Any,
    y: Any,
    offsets: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = segment_softmax(x, offsets)` and the gradient `dy` for `y`.

    The options must be those of the forward call.

    Parameters
    ----------
    y : array
        The result of `segment_softmax`.
    axis : int
        The axis that is cut into segments.

    Returns
    -------
    array
        What `softmax_backward` gives for each segment, in the shape of `y`.

    Examples
    --------
    >>> y = cs.segment_softmax(np.zeros(4), [0, 2, 4])
    >>> cs.segment_softmax_backward([1.0, 0.0, 0.0, 2.0], y, [0, 2, 4]).round(3)
    array([ 0.25, -0.25, -0.5 ,  0.5 ])
    """
    options = options_of(axis, device, dtype, accumulate=accumulate)
    return dispatch(SEGMENT_SOFTMAX_BACKWARD, [dy, y, offsets], out, options, temperature)


@with_shared_parameters
def segment_log_softmax_backward(
    dy: Any,
    y: Any,
    offsets: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `y = segment_log_softmax(x, offsets)` and `y`'s gradient `dy`.

    The options must be those of the forward call.

    Parameters
    ----------
    y : array
        The result of `segment_log_softmax`.
    axis : int
        The axis that is cut into segments.

    Returns
    -------
    array
        What `log_softmax_backward` gives for each segment, in the shape of `y`.

    Examples
    --------
    >>> y = cs.segment_log_softmax(np.zeros(4), [0, 2, 4])
    >>> cs.segment_log_softmax_backward([1.0, 0.0, 0.0, 2.0], y, [0, 2, 4]).round(3)
    array([ 0.5, -0.5, -1. ,  1. ])
    """
    options = options_of(axis, device, dtype, accumulate=accumulate)
    return dispatch(SEGMENT_LOG_SOFTMAX_BACKWARD, [dy, y, offsets], out, options, temperature)


@with_shared_parameters
def segment_logsumexp_backward(
    dy: Any,
    x: Any,
    offsets: Any,
    axis: Axis = -1,
    *,
    temperature: Any = 1.0,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `x`, from `x` and the gradient `dy` for `segment_logsumexp(x, offsets)`.

    The options must be those of the forward call.

    Parameters
    ----------
    x : array
        The logits.
    axis : int
        The axis that is cut into segments.

    Returns
    -------
    array
        What `logsumexp_backward` gives for each segment, in the shape of `x`.

    Examples
    --------
    >>> cs.segment_logsumexp_backward([1.0, 5.0, 4.0], np.zeros(4), [0, 2, 2, 4]).round(3)
    array([0.5, 0.5, 2. , 2. ])
    """
    options = options_of(axis, device, dtype, accumulate=accumulate)
    return dispatch(SEGMENT_LOGSUMEXP_BACKWARD, [dy, x, offsets], out, options, temperature)


register(segment_softmax, segment_softmax_backward, SEGMENT_SOFTMAX)
register(segment_log_softmax, segment_log_softmax_backward, SEGMENT_LOG_SOFTMAX)
register(segment_logsumexp, segment_logsumexp_backward, SEGMENT_LOGSUMEXP)
