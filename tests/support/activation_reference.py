"""The activations in extended precision, and their error bounds, apart from the library's own."""

import numpy as np
from reference import WIDE, widen

PI = 4 * np.arctan(WIDE(1))
TENTH, HUNDREDTH, THOUSANDTH = 1 / WIDE(10), 1 / WIDE(100), 1 / WIDE(1000)
L, A = WIDE("1.0507009873554805"), WIDE("1.6732632423543772")
CUBIC = WIDE("0.044715")
FAR = 5000  # Every smooth curve is straight from here on, and e^FAR is still finite.


def s(x):
    return 1 / (1 + np.exp(-x))


def density(x):
    return np.exp(-x * x / 2) / np.sqrt(2 * PI)


def cdf(x):
    """By its series near 0, and by Laplace's continued fraction in the tails."""
    result = np.where(np.isnan(x), x, x > 0)
    # Long doubles are slow, so each method gets only its own values. Past 160 a tail underflows.
    is_near, is_far = np.abs(x) <= 2, (np.abs(x) > 2) & (np.abs(x) < 160)
    near, far = x[is_near], np.abs(x[is_far])
    series, fraction = np.ones_like(near), far
    for k in range(40, 0, -1):
        series = 1 + series * near * near / (2 * k + 1)
    for k in range(160, 0, -1):
        fraction = far + k / fraction
    tail = density(far) / fraction
    result[is_near] = 0.5 + density(near) * near * series
    result[is_far] = np.where(x[is_far] < 0, tail, 1 - tail)
    return result


def softplus(x):
    return np.where(x > FAR, x, np.log1p(np.exp(x)))


def gelu_logit(x):
    return 2 * np.sqrt(2 / PI) * (x + CUBIC * x**3)


def stair(x):
    steps = np.floor(x / 2)
    return np.where(np.floor(x) % 2 == 1, x + (steps - np.floor(x)), steps)


VALUES = {
    "linear": lambda x: x,
    "sigmoid": s,
    "sigmoid_clamped": lambda x: s(np.clip(x, -40, 13)),
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "ramp": lambda x: np.where(x > 0, x + x * TENTH, x * TENTH),
    "leaky": lambda x: np.where(x > 0, x, x * TENTH),
    "relie": lambda x: np.where(x > 0, x, x * HUNDREDTH),
    "elu": lambda x: np.where(x >= 0, x, np.expm1(x)),
    "selu": lambda x: L * np.where(x >= 0, x, A * np.expm1(x)),
    "loggy": lambda x: np.tanh(x / 2),
    "plse": lambda x: np.select(
        [x < -4, x > 4], [HUNDREDTH * (x + 4), HUNDREDTH * (x - 4) + 1], x / 8 + 0.5
    ),
    "hardtan": lambda x: np.clip(x, -1, 1),
    "lhtan": lambda x: np.select([x < 0, x > 1], [THOUSANDTH * x, 1 + THOUSANDTH * (x - 1)], x),
    "stair": stair,
    "softplus": softplus,
    "gelu": lambda x: np.maximum(x, -FAR) * cdf(x),
    "gelu_tanh": lambda x: np.maximum(x, -FAR) * s(gelu_logit(x)),
    "silu": lambda x: np.maximum(x, -FAR) * s(x),
    "mish": lambda x: np.maximum(x, -FAR) * np.tanh(softplus(x)),
}

# A slope is a list of the terms that it is the sum of.
SLOPES_FROM_Y = {
    "linear": lambda y: [np.ones_like(y)],
    "sigmoid": lambda y: [y * (1 - y)],
    "sigmoid_clamped": lambda y: [y * (1 - y)],
    "tanh": lambda y: [(1 - y) * (1 + y)],
    "relu": lambda y: [y > 0],
    "relu6": lambda y: [(y > 0) & (y < 6)],
    "ramp": lambda y: [(y > 0) + TENTH],
    "leaky": lambda y: [np.where(y > 0, 1, TENTH)],
    "relie": lambda y: [np.where(y > 0, 1, HUNDREDTH)],
    "elu": lambda y: [np.where(y >= 0, 1, y + 1)],
    "selu": lambda y: [np.where(y >= 0, L, y), (y < 0) * L * A],
    "loggy": lambda y: [(1 - y) * (1 + y) / 2],
    "plse": lambda y: [np.where((y < 0) | (y > 1), HUNDREDTH, 1 / 8)],
    "hardtan": lambda y: [(y > -1) & (y < 1)],
    "lhtan": lambda y: [np.where((y > 0) & (y < 1), 1, THOUSANDTH)],
    "stair": lambda y: [y != np.floor(y)],
    "softplus": lambda y: [-np.expm1(-y)],
}

# The others' slopes are those from y, which extended precision holds exactly enough.
SLOPES_FROM_X = {
    "sigmoid": lambda x: [s(x) * s(-x)],
    "sigmoid_clamped": lambda x: SLOPES_FROM_X["sigmoid"](np.clip(x, -40, 13)),
    "tanh": lambda x: [np.cosh(x) ** -2],
    "elu": lambda x: [np.exp(np.minimum(x, 0))],
    "selu": lambda x: [np.where(x >= 0, L, L * A * np.exp(x))],
    "loggy": lambda x: [2 * s(x) * s(-x)],
    "gelu": lambda x: [cdf(x), x * density(x)],
    "gelu_tanh": lambda x: [
        s(gelu_logit(x)),
        x * s(gelu_logit(x)) * s(-gelu_logit(x)) * 2 * np.sqrt(2 / PI) * (1 + 3 * CUBIC * x * x),
    ],
    "silu": lambda x: [s(x), x * s(x) * s(-x)],
    "mish": lambda x: [np.tanh(softplus(x)), x * s(x) / np.cosh(softplus(x)) ** 2],
}


def exact_value(name, x):
    """The result, and the error allowed in units of eps."""
    with np.errstate(all="ignore"):
        x = widen(x)
        y = np.where(np.isnan(x), x, VALUES[name](x))
        tail = np.clip(-x, 0, FAR)
        if name in ("sigmoid", "sigmoid_clamped", "softplus", "silu", "mish"):
            return y, (16 + 2 * tail) * np.abs(y)
        return y, (16 + (4 * tail**2 if name.startswith("gelu") else 0)) * np.abs(y)


def exact_gradient(name, dy, source, at):
    with np.errstate(all="ignore"):
        dy, at = widen(dy), widen(at)
        if source == "y":
            terms = SLOPES_FROM_Y[name](at)
        elif name in SLOPES_FROM_X:
            terms = SLOPES_FROM_X[name](np.clip(at, -FAR, FAR))
        else:
            terms = SLOPES_FROM_Y[name](VALUES[name](at))
        terms = np.array(terms, WIDE)
        gradient = np.where(np.isnan(at), at, dy * terms.sum(axis=0))
        return gradient, 32 * np.abs(dy * terms).max(axis=0)
