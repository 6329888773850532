"""The named activations, on float64. Each has its kernels' version in cl/activations/."""

import math
from typing import Any

import numpy as np

from .definition import Definition, Function, product

_GELU_SCALE = 2 * math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715
_SATURATED = 800  # e^-x is 0 from here on.
LEAST_DIVISOR = 2.0**-126  # Its inverse fits float32.


def _bounded(x: Any) -> Any:
    """Stands for x beside a factor that vanishes, which an infinity would turn into NaN."""
    return np.clip(x, -_SATURATED, _SATURATED)


def _sigmoid(x: Any) -> Any:
    decay = np.exp(-np.abs(x))
    return np.where(x < 0, decay, 1) / (1 + decay)


def _sigmoid_slope(x: Any) -> Any:
    decay = np.exp(-np.abs(x))
    return decay / (1 + decay) ** 2


def _softplus(x: Any) -> Any:
    return np.logaddexp(0, x)


def _normal_cdf(x: Any) -> Any:
    return np.vectorize(math.erfc, otypes=[float])(-x * math.sqrt(0.5)) / 2


def _normal_density(x: Any) -> Any:
    short = x.astype(np.float32).astype(np.float64)  # Its square is exact.
    return np.exp(-short * short / 2) * np.exp((short - x) * (short + x) / 2) / math.sqrt(math.tau)


def _gelu_logit(x: Any) -> Any:
    return _GELU_SCALE * x * (1 + _GELU_CUBIC * x * x)


def _gelu_tail_factor(x: Any) -> Any:
    """Undoes the logit's rounding, as `logit_error` in cl/activations/gelu_tanh.cl does."""
    linear, cubic, coarse = 51 / 32, 73 / 1024, np.rint(x * 64) / 64
    exact = coarse * (linear + cubic * coarse * coarse)
    of_x = (x - coarse) * (linear + cubic * (x * x + coarse * (x + coarse)))
    of_constants = x * (0.002019121605730712 + 6.575377260024878e-5 * x * x)
    return np.where(x < -2, 1 + ((exact - _gelu_logit(x)) + (of_x + of_constants)), 1)


def _gelu_gate_slope(x: Any) -> Any:
    logit_slope = _GELU_SCALE * (1 + 3 * _GELU_CUBIC * x * x)
    return _sigmoid_slope(_gelu_logit(x)) * logit_slope * _gelu_tail_factor(x)


def _gated(gate: Function, gate_slope: Function) -> tuple[Function, Function]:
    """x times a gate that rises from 0 to 1, and the slope of that."""

    def slope(x: Any) -> Any:
        x = _bounded(x)
        return gate(x) + x * gate_slope(x)

    return lambda x: np.maximum(x, -_SATURATED) * gate(_bounded(x)), slope


def _bent(above: float, below: float) -> tuple[Function, Function, Function]:
    def slope(v: Any) -> Any:
        return np.where(v > 0, above, below)

    return lambda x: x * slope(x), slope, slope


def _clamped(low: float, high: float, outside: float = 0) -> tuple[Function, Function, Function]:
    def value(x: Any) -> Any:
        inside = np.clip(x, low, high)
        return inside + outside * (x - inside) if outside else inside

    def slope(v: Any) -> Any:
        return np.where(_between(v, low, high), 1, outside)

    return value, slope, slope


def _between(v: Any, low: float, high: float) -> Any:
    return (low < v) & (v < high)


def _leaky_slope(v: Any, slope: float) -> Any:
    return np.where(v > 0, 1, slope)


def _silu(x: Any, beta: float) -> Any:
    gate = _sigmoid(product(beta, x))
    return np.where(gate == 0, -0.0, x * gate)


def _silu_slope(x: Any, beta: float) -> Any:
    u = _bounded(product(beta, x))
    return _sigmoid(u) + u * _sigmoid_slope(u)


def _on_a_riser(x: Any) -> Any:
    return np.floor(x) % 2 == 1


def _stair(x: Any) -> Any:
    steps = np.floor(np.floor(x) / 2)
    return np.where(_on_a_riser(x), x - (steps + 1), steps)


def _plse(x: Any) -> Any:
    inside = np.clip(x, -4, 4)
    return (inside / 8 + 0.5) + 0.01 * (x - inside)


_DEFINITIONS = [
    Definition("linear", *_bent(1, 1)),
    Definition("sigmoid", _sigmoid, _sigmoid_slope, lambda y: y * (1 - y)),
    Definition(
        "sigmoid_clamped",
        lambda x: _sigmoid(np.clip(x, -40, 13)),
        lambda x: _sigmoid_slope(np.clip(x, -40, 13)),
        lambda y: y * (1 - y),
    ),
    Definition("tanh", np.tanh, lambda x: 4 * _sigmoid_slope(2 * x), lambda y: (1 - y) * (1 + y)),
    Definition("relu", lambda x: np.maximum(x, 0), lambda x: x > 0, lambda y: y > 0),
    Definition("relu6", *_clamped(0, 6)),
    Definition("ramp", *_bent(1.1, 0.1)),
    Definition(
        "leaky",
        lambda x, slope: np.where(x > 0, x, product(slope, x)),
        _leaky_slope,
        _leaky_slope,
        defaults={"slope": 0.1},
        y_tells_slope=lambda slope: slope >= 0,
    ),
    Definition("relie", *_bent(1, 0.01)),
    Definition(
        "elu",
        lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)),
        lambda x, alpha: np.where(x > 0, 1, alpha * np.exp(x)),
        lambda y, alpha: np.where(y > 0, 1, np.maximum(y + alpha, 0)),
        defaults={"alpha": 1.0},
        y_tells_slope=lambda alpha: alpha >= 0,
    ),
    Definition(
        "selu",
        lambda x, alpha, gamma: product(gamma, np.where(x >= 0, x, alpha * np.expm1(x))),
        lambda x, alpha, gamma: gamma * np.where(x >= 0, 1, alpha * np.exp(x)),
        lambda y, alpha, gamma: np.where(y >= 0, gamma, np.maximum(y + gamma * alpha, 0)),
        defaults={"alpha": 1.6732632423543772, "gamma": 1.0507009873554805},
        y_tells_slope=lambda alpha, gamma: alpha > 0 and gamma > 0,
    ),
    Definition(
        "celu",
        lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x / alpha)),
        lambda x, alpha: np.exp(np.minimum(x, 0) / alpha),
        lambda y, alpha: np.maximum((np.minimum(y, 0) + alpha) / alpha, 0),
        defaults={"alpha": 1.0},
        divides_by_parameter=True,
    ),
    Definition(
        "loggy",
        lambda x: np.tanh(x / 2),
        lambda x: 2 * _sigmoid_slope(x),
        lambda y: (1 - y) * (1 + y) / 2,
    ),
    Definition(
        "stanh",
        lambda x, a, b: b * np.tanh(product(a, x)),
        lambda x, a, b: 4 * a * b * _sigmoid_slope(2 * product(a, x)),
        lambda y, a, b: np.maximum(abs(b) - np.abs(y), 0) * (a / b) * (abs(b) + np.abs(y)),
        defaults={"a": 0.67, "b": 1.7159},
        y_tells_slope=lambda _, b: abs(b) >= LEAST_DIVISOR,
    ),
    Definition(
        "softsign",
        lambda x: np.where(np.isinf(x), np.sign(x), x / (1 + np.abs(x))),
        lambda x: (1 / (1 + np.abs(x))) ** 2,
        lambda y: (1 - np.abs(y)) ** 2,
    ),
    Definition(
        "plse",
        _plse,
        lambda x: np.where(np.abs(x) > 4, 0.01, 0.125),
        lambda y: np.where((y < 0) | (y > 1), 0.01, 0.125),
    ),
    Definition("hardtan", np.clip, _between, _between, {"low": -1.0, "high": 1.0}, clamps=True),
    Definition(
        "hardsigmoid",
        lambda x, slope, offset: np.clip(product(slope, x) + offset, 0, 1),
        lambda x, slope, offset: slope * _between(slope * x, -offset, 1 - offset),
        lambda y, slope, _: slope * _between(y, 0, 1),
        defaults={"slope": 1 / 6, "offset": 0.5},
    ),
    Definition(
        "hardswish",
        lambda x: np.maximum(x, -3) * (np.clip(x + 3, 0, 6) / 6),
        lambda x: np.where(_between(x, -3, 3), (x + 1.5) / 3, x > 0),
    ),
    Definition("lhtan", *_clamped(0, 1, outside=0.001)),
    Definition(
        "thresholded_relu",
        lambda x, threshold: np.where(x > threshold, x, 0),
        lambda x, threshold: x > threshold,
        lambda y, _: y > 0,
        defaults={"threshold": 1.0},
        y_tells_slope=lambda threshold: threshold >= 0,
    ),
    Definition(
        "stair", _stair, lambda x: _on_a_riser(x) & (x != np.floor(x)), lambda y: y != np.floor(y)
    ),
    Definition(
        "softplus",
        lambda x, beta: np.where(beta * x > 0, x, 0) + _softplus(-np.abs(beta * x)) / beta,
        lambda x, beta: _sigmoid(beta * x),
        lambda y, beta: -np.expm1(-beta * y),
        defaults={"beta": 1.0},
        divides_by_parameter=True,
    ),
    Definition(
        "log_sigmoid", lambda x: -_softplus(-x), lambda x: _sigmoid(-x), lambda y: -np.expm1(y)
    ),
    Definition("gelu", *_gated(_normal_cdf, _normal_density)),
    Definition(
        "gelu_tanh",
        *_gated(lambda x: _sigmoid(_gelu_logit(x)) * _gelu_tail_factor(x), _gelu_gate_slope),
    ),
    Definition("silu", _silu, _silu_slope, defaults={"beta": 1.0}),
    Definition(
        "mish",
        *_gated(
            lambda x: np.tanh(_softplus(x)),
            lambda x: 4 * _sigmoid_slope(2 * _softplus(x)) * _sigmoid(x),
        ),
    ),
]

DEFINITIONS = {each.name: each for each in _DEFINITIONS}
# Other names, each with the defaults that differ.
ALIASES: dict[str, tuple[str, dict[str, float]]] = {
    "logistic": ("sigmoid", {}),
    "swish": ("silu", {}),
    "hardtanh": ("hardtan", {}),
    "leaky_relu": ("leaky", {"slope": 0.01}),
}
