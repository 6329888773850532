"""The log-probabilities of chosen tokens, with their rows' entropy, and their gradient."""

from typing import Any

from .._arrays import outline_of, view_of
from .._core.docstrings import with_shared_parameters
from .._core.dtypes import FLOAT64
from .._core.operands import MASK
from .._core.operation import Operation, extended, register
from .._runtime import arguments
from .._runtime.arguments import checked_dtype, checked_flag, options_of
from .._runtime.devices import DeviceSpec
from .._runtime.dispatch import dispatch, spread
from . import logprobs
from .classes import WHOLE, Share, checked_ignore_index, count_labels
from .options import NUMBER, option, with_cap, with_options

_DENTROPY = (option("dentropy", NUMBER),)
_MOST_LISTED = 2**31 - 1  # Kernels number a row's tokens in 32 bits.


@with_shared_parameters
def token_logprobs(
    logits: Any,
    tokens: Any,
    axis: int = -1,
    *,
    temperature: Any = 1.0,
    logit_softcap: float | None = None,
    mask: Any = None,
    ignore_index: int = -100,
    return_entropy: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """`log_softmax(logits)` at the `tokens`, for one read of `logits` and no copy of it.

    Parameters
    ----------
    axis : int
        The axis of the classes.
    ignore_index : int
        This token's log-probability is 0, and it has no gradient.
    return_entropy : bool
        Whether to give each row's `entropy` too, from the same read.
    out : array, optional
        Takes the result. With `return_entropy` it is a pair.

    Returns
    -------
    logprobs : array
        In the shape of `tokens`, and float32 for 16-bit logits. A removed token gives -inf.
    entropy : array
        Only with `return_entropy`: a value for each row, whatever its tokens are.

    Examples
    --------
    >>> cs.token_logprobs([[0.0, 0.0], [0.0, 2.0]], [0, 1]).round(3)
    array([-0.693, -0.127])
    >>> logprobs, entropy = cs.token_logprobs([0.0, 2.0], [1, 0, -100], return_entropy=True)
    >>> print(logprobs.round(3), f"{entropy:.3f}")
    [-0.127 -2.127  0.   ] 0.365
    """
    steps = TokenSteps(logits, tokens, axis, temperature, logit_softcap, mask, ignore_index, device)
    return steps.logprobs(checked_flag("return_entropy", return_entropy), dtype, out)


@with_shared_parameters
def token_logprobs_backward(
    dlogprobs: Any,
    logits: Any,
    tokens: Any,
    axis: int = -1,
    *,
    dentropy: Any = None,
    temperature: Any = 1.0,
    logit_softcap: float | None = None,
    mask: Any = None,
    ignore_index: int = -100,
    accumulate: bool = False,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The gradient for `logits`, from those for the results of `token_logprobs`.

    The options must be those of the forward call.

    Parameters
    ----------
    dlogprobs : array
        The gradient for the log-probabilities, in the shape of `tokens`.
    axis : int
        The axis of the classes.
    dentropy : float or array, optional
        The gradient for each row's entropy.
    ignore_index : int
        This token has no gradient, and nor has one that `mask` removes.

    Returns
    -------
    array
        The gradient, in the shape of `logits`. It is 0 at removed positions, and throughout a row
        whose results have no gradient, whatever that holds.

    Examples
    --------
    >>> cs.token_logprobs_backward([1.0], [[0.0, 0.0]], [1]).round(3)
    array([[-0.5,  0.5]])
    """
    steps = TokenSteps(logits, tokens, axis, temperature, logit_softcap, mask, ignore_index, device)
    return steps.gradient(dlogprobs, dentropy, accumulate, dtype, out)


register(token_logprobs, token_logprobs_backward, logprobs.SUMMARY)


class TokenSteps:
    """The checked options of a call, and the operations that it runs in turn."""

    def __init__(
        self, logits: Any, tokens: Any, axis: int, *options: Any, share: Share = WHOLE
    ) -> None:
        self._temperature, self._cap, self._mask, ignore_index, self._device = options
        self._logits, self._tokens, self._share = logits, tokens, share
        shape, axes = outline_of("logits", logits)[1], options_of(axis, self._device).axis
        self._axis = arguments.only_axis(arguments.checked_axes(axes, len(shape)), "token_logprobs")
        queue, listed, dtype, from_python = outline_of("tokens", tokens)
        self._k = _list_length(listed, shape, self._axis)
        if not (dtype.is_integer or (from_python and 0 in listed)):
            raise TypeError(f"tokens has dtype {dtype.name}, but must hold integers")
        classes, ignore_index = share.classes(shape[self._axis]), checked_ignore_index(ignore_index)
        if not queue:
            on_host: Any = view_of("tokens", tokens)
            count_labels("tokens", on_host.data, classes, ignore_index)
        self._classes = classes, share.first, ignore_index

    def logprobs(self, with_entropy: bool, dtype: Any, out: Any = None) -> Any:
        for_entropy = spread(out, [], "the logprobs and the entropy") if with_entropy else None
        out = out if for_entropy is None else out[0]
        operation = logprobs.ENTROPY_AND_SUMMARY if with_entropy else logprobs.SUMMARY
        options = options_of(self._axis, self._device, dtype if with_entropy else _if_wide(dtype))
        operation, arrays, cap = self._adjusted(operation, [self._logits])
        rest = options, self._temperature, cap
        *entropy, top, log_sum = self._share.along_rows(operation, arrays, for_entropy, *rest)

        arrays = [self._logits, self._tokens, top, log_sum]
        operation, arrays, cap = self._adjusted(logprobs.LOGPROBS, arrays)
        options = options_of(self._axis, self._device, dtype, k=self._k)
        found = dispatch(operation, arrays, out, options, self._temperature, self._classes + cap)
        return (self._share.summed(found), *entropy) if entropy else self._share.summed(found)

    def gradient(
        self, dlogprobs: Any, dentropy: Any, accumulate: bool, dtype: Any, out: Any = None
    ) -> Any:
        options = options_of(self._axis, self._device, dtype, keepdims=True, accumulate=accumulate)
        total, *notes = self._pulls(dlogprobs, dtype, out if options.accumulate else None)
        total = self._share.summed(total)

        operation = logprobs.GRADIENT if dentropy is None else logprobs.GRADIENT_WITH_ENTROPY
        operation, arrays, cap = self._adjusted(operation, [total, self._logits])
        operation, number = with_options(operation, arrays, _DENTROPY, (dentropy,))
        rest = options, self._temperature, cap + number
        dx, *summary = self._share.along_rows(operation, arrays, out, *rest)

        arrays = [dx, *notes, total, *summary]
        operation = extended(logprobs.AT_TOKENS, *[logprobs.MEAN_DEPTH] * (dentropy is not None))
        operation, number = with_options(operation, arrays, _DENTROPY, (dentropy,))
        own = outline_of("out", dx)[2]
        options = options_of(self._axis, self._device, own, keepdims=True, k=self._k)
        return dispatch(operation, arrays, dx, options, self._temperature, number)

    def _pulls(self, dlogprobs: Any, dtype: Any, before: Any) -> Any:
        operation, arrays = logprobs.PULLS, [self._logits, self._tokens, dlogprobs]
        if before is not None:
            operation, arrays = extended(operation, logprobs.BEFORE), [*arrays, before]
        operation, arrays, cap = self._adjusted(operation, arrays)
        options = options_of(self._axis, self._device, _if_wide(dtype), keepdims=True, k=self._k)
        return dispatch(operation, arrays, None, options, 1.0, self._classes + cap)

    def _adjusted(self, operation: Operation, arrays: list[Any]) -> tuple[Operation, Any, Any]:
        if self._mask is not None:
            operation, arrays = extended(operation, MASK), [*arrays, self._mask]
        operation, cap = with_cap(operation, "logit_softcap", self._cap)
        return operation, arrays, cap


def _if_wide(dtype: Any) -> Any:
    """What lies between the steps is never narrowed."""
    return FLOAT64 if checked_dtype(dtype) is FLOAT64 else None


def _list_length(listed: tuple[int, ...], shape: tuple[int, ...], axis: int) -> int | None:
    """How many tokens a row has. None where `tokens` lacks the axis."""
    rows = arguments.reduced_shape(shape, (axis,), keepdims=False)
    if listed == rows:
        return None
    if len(listed) != len(shape) or listed[:axis] + listed[axis + 1 :] != rows:
        raise ValueError(
            f"tokens has shape {listed}, but must have shape {rows}, or the logits' {shape} with "
            f"any length for axis {axis}"
        )
    if listed[axis] > _MOST_LISTED:
        raise ValueError(f"tokens may have up to {_MOST_LISTED} for a row, not {listed[axis]}")
    return listed[axis]
