## x (1 + tanh(u / 2)) / 2, which is x s(u), where u = LINEAR x + CUBIC x^3.
#define LINEAR REAL(1.5957691216057308)
#define CUBIC REAL(0.07135481627260025)
#define GELU_TANH_SATURATED 30  // From here on s(u) is 0 or 1.

FUNCTION real logit(real x) { return x * (LINEAR + CUBIC * (x * x)); }

FUNCTION real gelu_tanh_value(real x)
{
    const real factor = larger(x, -GELU_TANH_SATURATED), u = logit(x);
    return with_tail(factor * logistic(u), factor, u);
}

// What rounding took from u = logit(x). With few bits in x and in the constants, most of u is exact.
FUNCTION real logit_error(real x, real u)
{
    const scalar grid = ${64 if scalar == "double" else 4}, linear = 51 / 32.0f, cubic = 73 / 1024.0f;
    const real coarse = rint(x * grid) * (1 / grid), exact = coarse * (linear + cubic * (coarse * coarse));
    const real of_x = (x - coarse) * (linear + cubic * (x * x + coarse * (x + coarse)));
    const real of_constants = x * (REAL(0.002019121605730712) + REAL(6.575377260024878e-5) * (x * x));
    return (exact - u) + (of_x + of_constants);
}

FUNCTION real gelu_tanh_slope(real x)
{
    x = clamped(x, -GELU_TANH_SATURATED, GELU_TANH_SATURATED);
    const real u = logit(x), factor = x * (LINEAR + 3 * CUBIC * (x * x));
    const real slope = with_tail(logistic(u) + factor * logistic_slope(u), 1 + factor, u);
% if coarse_activation:
    return slope;
% else:
    return x < -2 ? slope + slope * logit_error(x, u) : slope;  // This tail is e^u, and magnifies the error.
% endif
}
