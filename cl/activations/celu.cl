## x above 0, and alpha (e^(x / alpha) - 1) below. With a negative alpha, that exponent is positive.
FUNCTION real celu_value(real x, real alpha) { return x > 0 ? x : alpha * exp_minus_1(x * (1 / alpha)); }
FUNCTION real celu_slope(real x, real alpha) { return exp_full(smaller(0, x) * (1 / alpha)); }
FUNCTION real celu_slope_from_y(real y, real alpha) { return larger(0, (smaller(0, y) + alpha) * (1 / alpha)); }
