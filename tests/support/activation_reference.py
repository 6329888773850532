"""The activations in extended precision, and their error bounds, apart from the library's own."""

import numpy as np
from reference import WIDE, widen

PI = 4 * np.arctan(WIDE(1))
TENTH, HUNDREDTH, THOUSANDTH = 1 / WIDE(10), 1 / WIDE(100), 1 / WIDE(1000)
L, A = WIDE("1.0507009873554805"), WIDE("1.6732632423543772")
SIXTH, STANH_A, STANH_B = 1 / WIDE(6), WIDE("0.67"), WIDE("1.7159")
CUBIC = WIDE("0.044715")
FAR = 5000  # Every smooth curve is straight from here on, and e^FAR is still finite.


def s(x):
    return 1 / (1 + np.exp(-x))


def times(a, b):
    return np.where((a == 0) | (b == 0), 0, a * b)


def silu_slope(u):
    return [s(u), u * s(u) * s(-u)]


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
    "leaky": lambda x, slope=TENTH: np.where(x > 0, x, times(slope, x)),
    "relie": lambda x: np.where(x > 0, x, x * HUNDREDTH),
    "elu": lambda x, alpha=1: np.where(x >= 0, x, alpha * np.expm1(x)),
    "selu": lambda x, alpha=A, gamma=L: times(gamma, np.where(x >= 0, x, alpha * np.expm1(x))),
    "celu": lambda x, alpha=1: np.maximum(x, 0) + np.minimum(alpha * np.expm1(x / alpha), 0),
    "stanh": lambda x, a=STANH_A, b=STANH_B: b * np.tanh(times(a, x)),
    "softsign": lambda x: np.where(np.abs(x) > 1, np.sign(x) / (1 + 1 / abs(x)), x / (1 + abs(x))),
    "hardsigmoid": lambda x, slope=SIXTH, offset=0.5: np.clip(times(slope, x) + offset, 0, 1),
    "hardswish": lambda x: np.select([x <= -3, x >= 3], [0, x], x * (x + 3) / 6),
    "thresholded_relu": lambda x, threshold=1: np.where(x > threshold, x, 0),
    "log_sigmoid": lambda x: -softplus(-x),
    "loggy": lambda x: np.tanh(x / 2),
    "plse": lambda x: np.select(
        [x < -4, x > 4], [HUNDREDTH * (x + 4), HUNDREDTH * (x - 4) + 1], x / 8 + 0.5
    ),
    "hardtan": lambda x, low=-1, high=1: np.minimum(np.maximum(x, low), high),
    "lhtan": lambda x: np.select([x < 0, x > 1], [THOUSANDTH * x, 1 + THOUSANDTH * (x - 1)], x),
    "stair": stair,
    "softplus": lambda x, beta=1: softplus(beta * x) / beta,
    "gelu": lambda x: np.maximum(x, -FAR) * cdf(x),
    "gelu_tanh": lambda x: np.maximum(x, -FAR) * s(gelu_logit(x)),
    "silu": lambda x, beta=1: times(x, s(times(beta, x))),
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
    "leaky": lambda y, slope=TENTH: [np.where(y > 0, 1, slope)],
    "relie": lambda y: [np.where(y > 0, 1, HUNDREDTH)],
    "elu": lambda y, alpha=1: [np.where(y > 0, 1, np.maximum(y + alpha, 0))],
    "selu": lambda y, alpha=A, gamma=L: [
        np.where(y >= 0, gamma, np.maximum(y, -gamma * alpha)),
        (y < 0) * gamma * alpha,
    ],
    "celu": lambda y, alpha=1: [np.where(y > 0, 1, np.maximum((y + alpha) / alpha, 0))],
    "stanh": lambda y, a=STANH_A, b=STANH_B: [a * b + 0 * y, -a * np.minimum(y * y, b * b) / b],
    "softsign": lambda y: [(1 - np.abs(y)) ** 2],
    "hardsigmoid": lambda y, slope=SIXTH, offset=0.5: [slope * ((y > 0) & (y < 1))],
    "thresholded_relu": lambda y, threshold=1: [y != 0],
    "log_sigmoid": lambda y: [-np.expm1(y)],
    "loggy": lambda y: [(1 - y) * (1 + y) / 2],
    "plse": lambda y: [np.where((y < 0) | (y > 1), HUNDREDTH, 1 / 8)],
    "hardtan": lambda y, low=-1, high=1: [(y > low) & (y < high)],
    "lhtan": lambda y: [np.where((y > 0) & (y < 1), 1, THOUSANDTH)],
    "stair": lambda y: [y != np.floor(y)],
    "softplus": lambda y, beta=1: [-np.expm1(-beta * y)],
}

# The others' slopes are those from y, which extended precision holds exactly enough.
SLOPES_FROM_X = {
    "sigmoid": lambda x: [s(x) * s(-x)],
    "sigmoid_clamped": lambda x: SLOPES_FROM_X["sigmoid"](np.clip(x, -40, 13)),
    "tanh": lambda x: [np.cosh(x) ** -2],
    "leaky": lambda x, slope=TENTH: [np.where(x > 0, 1, slope)],
    "elu": lambda x, alpha=1: [np.where(x > 0, 1, alpha * np.exp(x))],
    "selu": lambda x, alpha=A, gamma=L: [gamma * np.where(x >= 0, 1, alpha * np.exp(x))],
    "celu": lambda x, alpha=1: [np.where(x > 0, 1, np.exp(x / alpha))],
    "stanh": lambda x, a=STANH_A, b=STANH_B: [a * b * np.cosh(times(a, x)) ** -2],
    "softsign": lambda x: [(1 + np.abs(x)) ** -2],
    "hardsigmoid": lambda x, slope=SIXTH, offset=0.5: [
        slope * ((np.float64(slope * x) > -offset) & (np.float64(slope * x) < 1 - offset))
    ],
    "hardswish": lambda x: [np.select([x <= -3, x >= 3], [0, 1], (2 * x + 3) / 6)],
    "thresholded_relu": lambda x, threshold=1: [x > threshold],
    "softplus": lambda x, beta=1: [s(beta * x)],
    "log_sigmoid": lambda x: [s(-x)],
    "loggy": lambda x: [2 * s(x) * s(-x)],
    "gelu": lambda x: [cdf(x), x * density(x)],
    "gelu_tanh": lambda x: [
        s(gelu_logit(x)),
        x * s(gelu_logit(x)) * s(-gelu_logit(x)) * 2 * np.sqrt(2 / PI) * (1 + 3 * CUBIC * x * x),
    ],
    "silu": lambda x, beta=1: silu_slope(np.clip(times(beta, x), -FAR, FAR)),
    "mish": lambda x: [np.tanh(softplus(x)), x * s(x) / np.cosh(softplus(x)) ** 2],
}


def _magnified(name, x, parameters):
    """A product of x and a parameter is rounded, and a tail magnifies that by its exponent."""
    factor = {
        "celu": 1 / parameters.get("alpha", 1) * (parameters.get("alpha", 1) != 1),
        "stanh": 2 * parameters.get("a", STANH_A),
    }.get(name, parameters["beta"] if parameters.get("beta", 1) != 1 else 0)
    return np.nan_to_num(2 * np.minimum(np.abs(times(factor, x)), FAR))


def exact_value(name, x, **parameters):
    """The result, and the error allowed in units of eps."""
    with np.errstate(all="ignore"):
        x = widen(x)
        y = np.where(np.isnan(x), x, VALUES[name](x, **parameters))
        tail = np.clip(x if name == "log_sigmoid" else times(-parameters.get("beta", 1), x), 0, FAR)
        if name in ("sigmoid", "sigmoid_clamped", "softplus", "silu", "mish", "log_sigmoid"):
            return y, (16 + 2 * tail) * np.abs(y)
        if name == "hardsigmoid":  # Its sum cancels.
            return y, 16 * np.maximum(y, abs(parameters.get("offset", 0.5)))
        if name == "celu" and parameters.get("alpha", 1) < 0:  # It grows exponentially.
            return y, (16 + (x < 0) * _magnified(name, x, parameters)) * np.abs(y)
        return y, (16 + (4 * tail**2 if name.startswith("gelu") else 0)) * np.abs(y)


def exact_gradient(name, dy, source, at, **parameters):
    with np.errstate(all="ignore"):
        dy, at, more = widen(dy), widen(at), 0
        if source == "y":
            terms = SLOPES_FROM_Y[name](at, **parameters)
        elif name in SLOPES_FROM_X:
            saturates = name.startswith("gelu") or name == "mish"
            terms = SLOPES_FROM_X[name](np.clip(at, -FAR, FAR) if saturates else at, **parameters)
            more = _magnified(name, at, parameters)
        else:
            terms = SLOPES_FROM_Y[name](VALUES[name](at, **parameters), **parameters)
        terms = np.array(terms, WIDE)
        gradient = np.where(np.isnan(at), at, dy * terms.sum(axis=0))
        return gradient, (32 + more) * np.abs(dy * terms).max(axis=0)
