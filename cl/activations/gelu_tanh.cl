## x (1 + tanh(u / 2)) / 2, which is x s(u), where u = LINEAR x + CUBIC x^3.
<%include file="parts/logistic.cl"/>

#define LINEAR REAL(1.5957691216057308)
#define CUBIC REAL(0.07135481627260025)
#define SATURATED 30  // From here on s(u) is 0 or 1.

FUNCTION real logit(real x) { return x * (LINEAR + CUBIC * (x * x)); }

FUNCTION real activation(real x) { return larger(x, -SATURATED) * logistic(logit(x)); }

FUNCTION real slope_from_x(real x)
{
    x = clamped(x, -SATURATED, SATURATED);
    return logistic(logit(x)) + x * (LINEAR + 3 * CUBIC * (x * x)) * logistic_slope(logit(x));
}
