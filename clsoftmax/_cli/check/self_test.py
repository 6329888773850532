"""Runs each operation on a device, and compares it with NumPy's result in float64."""

from collections.abc import Callable, Iterator
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

import clsoftmax as cs

from ..._core.errors import first_line
from ..._core.operation import FUNCTIONS

_SHAPE = 37, 203
# Shapes that take other strategies, and the largest work-groups. The rows lie along axis 1.
_OTHER_SHAPES = (301, 10), (3, 8000), (3, 32_000), (3, 70_001), (2, 21, 700)
# A driver's fault is gross, so this need not be the documented bound. In units of eps.
_TOLERANCE = {"float16": 2, "float32": 256, "float64": 256}


class Trial(NamedTuple):
    name: str
    function: Callable[..., Any]
    inputs: list[Any]
    cancels: bool = False  # Then an error counts against the largest result.


def trials_for(device: cs.Device) -> list[Trial]:
    dtypes = [np.float16, np.float64] if device.limits.float64 else [np.float16]
    across = partial(cs.softmax, axis=1)
    return [
        *_row_operations(),
        *(
            Trial(f"softmax of shape {shape}", across, [random_logits(shape)])
            for shape in _OTHER_SHAPES
        ),
        *(
            Trial(f"softmax of {t.__name__}", cs.softmax, [random_logits(_SHAPE, t)])
            for t in dtypes
        ),
        *_activations(),
        *_tokens(),
    ]


def failure_of(trial: Trial, device: cs.Device) -> str | None:
    expected = trial.function(*(each.astype(np.float64) for each in trial.inputs), device="numpy")
    result = np.full(expected.shape, np.nan, trial.inputs[0].dtype)
    try:
        trial.function(*trial.inputs, out=result, device=device)
    except cs.DeviceError as error:
        return first_line(error)
    return disagreement(result, expected, trial.cancels)


def disagreement(result: Any, expected: Any, cancels: bool) -> str | None:
    info = np.finfo(result.dtype)
    size = np.abs(expected).max() if cancels else np.abs(expected) + info.tiny
    with np.errstate(invalid="ignore"):
        close = np.abs(result - expected) <= _TOLERANCE[result.dtype.name] * info.eps * size
    wrong = np.where(np.isinf(expected), result != expected, ~close)
    if not wrong.any():
        return None
    first = f"{result[wrong][0]:.7g} in place of {expected[wrong][0]:.7g}"
    return f"{wrong.sum()} of {wrong.size} values are wrong, such as {first}"


def _row_operations() -> Iterator[Trial]:
    """Each function in the registry and its gradient, on operands that their names choose."""
    x, (rows, length) = abs(random_logits(_SHAPE)), _SHAPE
    masks: dict[str, Any] = {"mask": x < 3, "lengths": np.arange(rows) * 5, "causal": "end"}
    given = {"x": x, "logits": x, "offsets": [0, 3, 3, 100, length], "target": np.arange(rows)}
    given |= {"p_logits": x, "q_logits": x[::-1].copy(), "tokens": np.arange(rows)}

    def with_grad(x: Any, **where: Any) -> Any:
        return cs.cross_entropy_with_grad(x, given["target"], **where)[1]

    for forward, backward, operation in FUNCTIONS.values():
        if operation.statistic:
            yield _trial_of(forward, given)
            result = forward(**_required(forward, given), device="numpy")
            y, sums = result if isinstance(result, tuple) else (result, None)
            dy = random_logits(y.shape, seed=1)
            results = {"y": y, "sums": sums, "dy": dy, "dlogprobs": dy, "dloss": 1.0}
            yield _trial_of(backward, given | results, True)
    yield Trial("softmax with masks", partial(cs.softmax, **masks), [x])
    attention = partial(cs.softmax, causal=True, window=50, softcap=5.0, sink=1.0)
    yield Trial("softmax with a window, a cap and a sink", attention, [x])
    yield Trial("logsumexp with coefficients", partial(cs.logsumexp, b=x[0]), [x])
    yield Trial("cross_entropy_with_grad", with_grad, [x], cancels=True)


def _trial_of(function: Callable[..., Any], given: dict[str, Any], cancels: bool = False) -> Trial:
    arguments = _required(function, given)
    floats = {name: a for name, a in arguments.items() if getattr(a, "dtype", None) == np.float32}

    def call(*inputs: Any, **where: Any) -> Any:
        result = function(**arguments | dict(zip(floats, inputs, strict=True)), **where)
        return result[0] if isinstance(result, tuple) else result

    return Trial(function.__name__, call, [*floats.values()], cancels)


def _required(function: Callable[..., Any], given: dict[str, Any]) -> dict[str, Any]:
    parameters = signature(function).parameters.values()
    return {each.name: given[each.name] for each in parameters if each.default is each.empty}


def _activations() -> Iterator[Trial]:
    x = random_logits(_SHAPE)
    for name in cs.ACTIVATIONS:
        yield Trial(name, partial(cs.activate, activation=name), [x], cancels=True)

    def gradient(dy: Any, x: Any, **where: Any) -> Any:
        return cs.activate_backward(dy, "gelu", x=x, **where)

    def gated_gradient(dy: Any, x: Any, out: Any = None, **where: Any) -> Any:
        pair = None if out is None else (np.empty_like(out), out)
        return cs.activate_gated_backward(dy, x, dy, "silu", out=pair, **where)[1]

    def loss(x: Any, target: Any, **where: Any) -> Any:
        return cs.sigmoid_cross_entropy(x, target, pos_weight=abs(x[0]), **where)

    other = random_logits(_SHAPE, seed=1)
    yield Trial("activate_backward", gradient, [other, x], cancels=True)
    yield Trial("activate_gated", partial(cs.activate_gated, activation="silu"), [x, other])
    yield Trial("activate_gated_backward", gated_gradient, [other, x])
    yield Trial("sigmoid_cross_entropy", loss, [x, (other > 0).astype(np.float32)])


def _tokens() -> Iterator[Trial]:
    """A wrong token shows in its log-probability."""

    def sample(x: Any, out: Any = None, **where: Any) -> Any:
        pair = None if out is None else (np.empty(out.shape, np.int64), out)
        options: dict[str, Any] = {"top_k": 50, "top_p": 0.9, "logprob": "filtered"}
        return cs.sample(x, **options, seed=0, step=0, out=pair, **where)[1]

    x = random_logits((5, 5000))
    yield Trial("sample", sample, [x])
    yield Trial("penalize", partial(cs.penalize, tokens=[0, 7, 7, 4999], repetition=2), [x])


def random_logits(shape: tuple[int, ...], dtype: Any = np.float32, seed: int = 0) -> Any:
    return (2 * np.random.default_rng(seed).standard_normal(shape)).astype(dtype)
