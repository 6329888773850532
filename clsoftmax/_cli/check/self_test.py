"""Runs each operation on a device, and compares it with NumPy's result in float64."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import clsoftmax as cs

from ..._errors import first_line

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
        *(Trial(f"softmax of shape {shape}", across, [_random(shape)]) for shape in _OTHER_SHAPES),
        *(Trial(f"softmax of {t.__name__}", cs.softmax, [_random(_SHAPE, t)]) for t in dtypes),
        *_activations(),
    ]


def failure_of(trial: Trial, device: cs.Device) -> str | None:
    expected = trial.function(*(each.astype(np.float64) for each in trial.inputs), device="numpy")
    result = np.full(expected.shape, np.nan, trial.inputs[0].dtype)
    try:
        trial.function(*trial.inputs, out=result, device=device)
    except cs.DeviceError as error:
        return first_line(error)

    info = np.finfo(result.dtype)
    size = np.abs(expected).max() if trial.cancels else np.abs(expected) + info.tiny
    wrong = ~(np.abs(result - expected) <= _TOLERANCE[result.dtype.name] * info.eps * size)
    if not wrong.any():
        return None
    first = f"{result[wrong][0]:.7g} in place of {expected[wrong][0]:.7g}"
    return f"{wrong.sum()} of {wrong.size} values are wrong, such as {first}"


def _row_operations() -> Iterator[Trial]:
    x, dy, (rows, length) = _random(_SHAPE), _random(_SHAPE, seed=1), _SHAPE
    y = cs.softmax(x, device="numpy")
    masks: dict[str, Any] = {"mask": dy > -1, "lengths": np.arange(rows) * 5, "causal": "end"}
    segments: dict[str, Any] = {"offsets": [0, 3, 3, 100, length]}
    loss: dict[str, Any] = {"target": np.arange(rows)}

    def with_grad(x: Any, **where: Any) -> Any:
        return cs.cross_entropy_with_grad(x, **loss, **where)[1]

    yield Trial("softmax", cs.softmax, [x])
    yield Trial("softmax with masks", partial(cs.softmax, **masks), [x])
    yield Trial("log_softmax", cs.log_softmax, [x])
    yield Trial("logsumexp", cs.logsumexp, [x])
    yield Trial("segment_softmax", partial(cs.segment_softmax, **segments), [x])
    yield Trial("normalize", lambda *inputs, **where: cs.normalize(*inputs, **where).y, [abs(x)])
    yield Trial("cross_entropy", partial(cs.cross_entropy, **loss), [x])
    gradients: dict[str, tuple[Callable[..., Any], list[Any]]] = {
        "softmax_backward": (cs.softmax_backward, [dy, y]),
        "log_softmax_backward": (cs.log_softmax_backward, [dy, np.log(y)]),
        "logsumexp_backward": (cs.logsumexp_backward, [dy[:, 0], x]),
        "segment_softmax_backward": (partial(cs.segment_softmax_backward, **segments), [dy, y]),
        "normalize_backward": (cs.normalize_backward, [dy, y, dy[:, 0]]),
        "cross_entropy_backward": (partial(cs.cross_entropy_backward, 1.0, **loss), [x]),
        "cross_entropy_with_grad": (with_grad, [x]),
    }
    for name, (function, inputs) in gradients.items():
        yield Trial(name, function, inputs, cancels=True)


def _activations() -> Iterator[Trial]:
    x = _random(_SHAPE)
    for name in cs.ACTIVATIONS:
        yield Trial(name, partial(cs.activate, activation=name), [x], cancels=True)

    def gradient(dy: Any, x: Any, **where: Any) -> Any:
        return cs.activate_backward(dy, "gelu", x=x, **where)

    yield Trial("activate_backward", gradient, [_random(_SHAPE, seed=1), x], cancels=True)


def _random(shape: tuple[int, ...], dtype: Any = np.float32, seed: int = 0) -> Any:
    return (2 * np.random.default_rng(seed).standard_normal(shape)).astype(dtype)
