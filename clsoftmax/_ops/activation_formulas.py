"""The activations, on float64. This table names them for the kernels too: see cl/activations/."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Function = Callable[[Any], Any]

_SELU_SCALE = 1.0507009873554805
_SELU_DEPTH = _SELU_SCALE * 1.6732632423543772
_GELU_SCALE = 2 * math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715
_SATURATED = 800  # e^-x is 0 from here on.


class Activation(NamedTuple):
    """None of these need pass NaN on."""

    value: Function
    slope_from_x: Function
    slope_from_y: Function | None = None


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


def _gated(gate: Function, gate_slope: Function) -> Activation:
    """x times a gate that rises from 0 to 1."""

    def slope(x: Any) -> Any:
        x = _bounded(x)
        return gate(x) + x * gate_slope(x)

    return Activation(lambda x: np.maximum(x, -_SATURATED) * gate(_bounded(x)), slope)


def _bent(above: float, below: float) -> Activation:
    def slope(v: Any) -> Any:
        return np.where(v > 0, above, below)

    return Activation(lambda x: x * slope(x), slope, slope)


def _clamped(low: float, high: float, outside: float = 0) -> Activation:
    def value(x: Any) -> Any:
        inside = np.clip(x, low, high)
        return inside + outside * (x - inside) if outside else inside

    def slope(v: Any) -> Any:
        return np.where((low < v) & (v < high), 1, outside)

    return Activation(value, slope, slope)


def _exponential_linear(scale: float, depth: float) -> Activation:
    return Activation(
        lambda x: np.where(x >= 0, scale * x, depth * np.expm1(x)),
        lambda x: np.where(x >= 0, scale, depth * np.exp(x)),
        lambda y: np.where(y >= 0, scale, y + depth),
    )


def _on_a_riser(x: Any) -> Any:
    return np.floor(x) % 2 == 1


def _stair(x: Any) -> Any:
    steps = np.floor(np.floor(x) / 2)
    return np.where(_on_a_riser(x), x - (steps + 1), steps)


def _plse(x: Any) -> Any:
    inside = np.clip(x, -4, 4)
    return (inside / 8 + 0.5) + 0.01 * (x - inside)


DEFINITIONS = {
    "linear": _bent(1, 1),
    "sigmoid": Activation(_sigmoid, _sigmoid_slope, lambda y: y * (1 - y)),
    "sigmoid_clamped": Activation(
        lambda x: _sigmoid(np.clip(x, -40, 13)),
        lambda x: _sigmoid_slope(np.clip(x, -40, 13)),
        lambda y: y * (1 - y),
    ),
    "tanh": Activation(np.tanh, lambda x: 4 * _sigmoid_slope(2 * x), lambda y: (1 - y) * (1 + y)),
    "relu": Activation(lambda x: np.maximum(x, 0), lambda x: x > 0, lambda y: y > 0),
    "relu6": _clamped(0, 6),
    "ramp": _bent(1.1, 0.1),
    "leaky": _bent(1, 0.1),
    "relie": _bent(1, 0.01),
    "elu": _exponential_linear(1, 1),
    "selu": _exponential_linear(_SELU_SCALE, _SELU_DEPTH),
    "loggy": Activation(
        lambda x: np.tanh(x / 2), lambda x: 2 * _sigmoid_slope(x), lambda y: (1 - y) * (1 + y) / 2
    ),
    "plse": Activation(
        _plse,
        lambda x: np.where(np.abs(x) > 4, 0.01, 0.125),
        lambda y: np.where((y < 0) | (y > 1), 0.01, 0.125),
    ),
    "hardtan": _clamped(-1, 1),
    "lhtan": _clamped(0, 1, outside=0.001),
    "stair": Activation(
        _stair, lambda x: _on_a_riser(x) & (x != np.floor(x)), lambda y: y != np.floor(y)
    ),
    "softplus": Activation(_softplus, _sigmoid, lambda y: -np.expm1(-y)),
    "gelu": _gated(_normal_cdf, _normal_density),
    "gelu_tanh": _gated(
        lambda x: _sigmoid(_gelu_logit(x)) * _gelu_tail_factor(x), _gelu_gate_slope
    ),
    "silu": _gated(_sigmoid, _sigmoid_slope),
    "mish": _gated(
        lambda x: np.tanh(_softplus(x)),
        lambda x: 4 * _sigmoid_slope(2 * _softplus(x)) * _sigmoid(x),
    ),
}
ALIASES = {"logistic": "sigmoid", "swish": "silu"}
