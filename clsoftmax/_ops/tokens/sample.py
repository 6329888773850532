"""Drawing a token, and the logits that it is drawn from."""

import random
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ..._arrays import NUMPY, kind_of, never_traced, outline_of
from ..._core.docstrings import with_shared_parameters
from ..._core.operands import BITMASK, MASK, OUT, Holds, Operand, Parameter, Span
from ..._core.operation import Operation, extended
from ..._host.numpy.rows import Rows, Table
from ..._runtime.arguments import checked_number, options_of
from ..._runtime.devices import DeviceSpec
from ..._runtime.dispatch import dispatch, spread
from ..._runtime.temperature import is_per_row
from ..options import CAP, COUNT, FRACTION, NOT_NEGATIVE, WORD, option, with_options
from ..statistics import WEIGHTS
from .filters import filtered, log_of_weight
from .races import draw, noise

_LOGIT_BIAS = Operand("logit_bias", holds=Holds.REALS, broadcasts=True)
_TEMPERATURE = option("temperature", NOT_NEGATIVE)
_FILTERS = option("top_k", COUNT), option("top_p", FRACTION), option("min_p", FRACTION)
_FILTERS_AND_NOISE = *_FILTERS, option("seed", WORD), option("step", WORD)
_IS_COLD, _SOFTCAP = Parameter("is_cold", is_integer=True), Parameter("logit_softcap")
_LOGPROBS = {"filtered": 1, "unfiltered": 0}

_fresh_bits = random.SystemRandom().getrandbits  # Unlike a generator's, they differ after a fork.


def _filter_logits(rows: Rows, x: Table, **options: Any) -> Any:
    found = filtered(rows, x, **options)
    logits = np.where(found.is_cold, 0, rows.as_logit(found.logits))
    is_good = (found.logits < np.inf).all(1, keepdims=True)
    return np.where(is_good, np.where(found.kept, logits, -np.inf), np.nan)


def _sample(
    rows: Rows, x: Table, seed: Any, step: Any, sharer: Any, is_filtered: Any = None, **options: Any
) -> Any:
    found = filtered(rows, x, **options)
    tokens, logprobs = np.full(len(x), -1), np.full((len(x), 1), np.nan)
    good = np.flatnonzero(found.kept.any(1) & (found.logits < np.inf).all(1))
    if good.size:
        log_weights, kept = found.log_weights[good], found.kept[good]
        seeds, weights = noise(noise(noise(0, seed), step), sharer)[good], np.exp(log_weights)
        tokens[good] = draw(weights, kept, found.is_light[good], found.top_p[good], seeds)
        if is_filtered is not None:
            first = log_weights.argmax(1, keepdims=True)
            log_sum = log_of_weight(weights * kept if is_filtered else weights, first)
            logprobs[good] = np.take_along_axis(log_weights, tokens[good, None], 1) - log_sum
    return tokens, logprobs


FILTER_LOGITS = Operation(
    "filter_logits",
    (Operand("x", holds=Holds.LOGITS, argument="logits"),),
    _filter_logits,
    WEIGHTS,
    (OUT,),
    allows_coarse_exp=True,
    removed=None,
    on_tokens=True,
)
_TOKEN = Operand("out", Span.ROW, Holds.COLUMNS)
SAMPLE = replace(FILTER_LOGITS, name="sample", formula=_sample, outputs=(_TOKEN,))
SAMPLE_WITH_LOGPROB = replace(
    SAMPLE,
    outputs=(
        _TOKEN._replace(argument="out[0]"),
        Operand("logprob", Span.ROW, Holds.REALS, False, "out[1]"),
    ),
    parameters=(Parameter("is_filtered", is_integer=True),),
)


def _adjusted(
    operation: Operation, arrays: list[Any], temperature: Any, softcap: Any, *operands: Any
) -> tuple[Operation, float, tuple[Any, ...]]:
    """The operation that takes these, its temperature, and the numbers for its new parameters."""
    added, parameters, numbers = [], operation.parameters, list[float]()
    for operand, array in zip((_LOGIT_BIAS, MASK, BITMASK), operands, strict=True):
        if array is not None:
            added.append(operand)
            arrays.append(array)
    if type(temperature) is not float and is_per_row("temperature", temperature, arrays[0]):
        added.append(_TEMPERATURE)
        arrays.append(temperature)
        temperature = 1.0
    elif not (temperature := checked_number("temperature", temperature, *NOT_NEGATIVE)):
        parameters += (_IS_COLD,)
        numbers.append(1)
    if softcap is not None:
        parameters += (_SOFTCAP,)
        numbers.append(checked_number("logit_softcap", softcap, *CAP))
    return extended(operation, *added, parameters=parameters), temperature or 1.0, (*numbers,)


def _noise_for(logits: Any, seed: Any, step: Any) -> tuple[Any, Any]:
    if seed is not None and step is None:
        raise ValueError(
            "seed needs a step, such as the token's position, or every call would reuse its noise"
        )
    if seed is not None:
        return seed, step
    queue = None if kind_of(logits) is NUMPY else outline_of("logits", logits)[0]
    if queue and queue.captures():
        raise ValueError(
            "seed=None cannot be captured in a CUDA graph, whose replays would reuse its noise; "
            "pass a seed, and a step on the device that the graph advances"
        )
    return _fresh_bits(64), 0 if step is None else step


@never_traced
@with_shared_parameters
def sample(
    logits: Any,
    axis: int = -1,
    *,
    temperature: Any = 1.0,
    top_k: Any = None,
    top_p: Any = None,
    min_p: Any = None,
    logit_softcap: float | None = None,
    logit_bias: Any = None,
    mask: Any = None,
    bitmask: Any = None,
    seed: Any = None,
    step: Any = None,
    logprob: Literal["filtered", "unfiltered"] | None = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """Draws a token for each row, from the softmax of what the filters keep.

    The cap, the bias and the masks come first, then the temperature, top-k, top-p and min-p. Tokens
    rank by value and then by lower index. The first always stays, and a -inf never does. The
    temperature, the filters, `seed` and `step` may be arrays with a value for each row.

    Parameters
    ----------
    axis : int
        The axis of the tokens.
    temperature : float or array
        Divides the logits. With 0, the first in rank is drawn.
    seed : int or array, optional
        With `step`, it settles the draw, on every device alike. Rows that share one also mix in
        their place among those rows. None takes a fresh one.
    step : int or array, optional
        A number that differs between the draws from one seed, such as the token's position.
    logprob : "filtered" or "unfiltered", optional
        Also gives the token's log-probability, after or before top-k, top-p and min-p.
    out : array or pair of arrays, optional
        Takes the tokens, or with `logprob` both results.

    Returns
    -------
    array, or a pair with `logprob`
        The tokens are int64, and -1 for a row with a NaN, a +inf or nothing left. Such a row's
        log-probability is NaN. Those of 16-bit logits are float32.

    Examples
    --------
    >>> cs.sample([[1, 5, 5, 0], [9, 0, 0, 0]], top_k=[1, 0], top_p=0.9, seed=7, step=0)
    array([1, 0])
    """
    if logprob is not None and (type(logprob) is not str or logprob not in _LOGPROBS):
        raise ValueError(f'logprob must be "filtered", "unfiltered" or None, not {logprob!r:.80}')
    options, arrays = options_of(axis, device), [logits]
    base, own = (SAMPLE_WITH_LOGPROB, (_LOGPROBS[logprob],)) if logprob else (SAMPLE, ())
    adjustments = logit_softcap, logit_bias, mask, bitmask
    operation, temperature, first = _adjusted(base, arrays, temperature, *adjustments)
    given = top_k, top_p, min_p, *_noise_for(logits, seed, step)
    operation, rest = with_options(operation, arrays, _FILTERS_AND_NOISE, given)
    if not logprob:
        return dispatch(operation, arrays, out, options, temperature, first + rest)
    out = spread(out, arrays, "the tokens and their log-probabilities")
    return (*dispatch(operation, arrays, out, options, temperature, own + first + rest),)


@never_traced
@with_shared_parameters
def filter_logits(
    logits: Any,
    axis: int = -1,
    *,
    temperature: Any = 1.0,
    top_k: Any = None,
    top_p: Any = None,
    min_p: Any = None,
    logit_softcap: float | None = None,
    logit_bias: Any = None,
    mask: Any = None,
    bitmask: Any = None,
    dtype: Any = None,
    out: Any = None,
    device: DeviceSpec = None,
) -> Any:
    """The logits that `sample` draws from with the same options, and -inf for the other tokens.

    Parameters
    ----------
    axis : int
        The axis of the tokens.
    temperature : float or array
        Divides the logits. With 0, the first in rank is kept alone, and becomes 0.

    Returns
    -------
    array
        In the shape of `logits`. A row with a NaN or a +inf is all NaN.

    Examples
    --------
    >>> cs.filter_logits([1.0, 3.0, 2.0, 2.0], temperature=0.5, top_k=2)
    array([-inf,   6.,   4., -inf])
    """
    options, arrays = options_of(axis, device, dtype), [logits]
    adjustments = logit_softcap, logit_bias, mask, bitmask
    operation, temperature, first = _adjusted(FILTER_LOGITS, arrays, temperature, *adjustments)
    operation, rest = with_options(operation, arrays, _FILTERS, (top_k, top_p, min_p))
    return dispatch(operation, arrays, out, options, temperature, first + rest)
