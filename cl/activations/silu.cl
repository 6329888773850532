## x s(x). Where a factor vanishes, x is kept finite.
<%include file="parts/logistic.cl"/>

FUNCTION real activation(real x) { return larger(x, LOWEST) * logistic(x); }
FUNCTION real slope_from_x(real x) { return logistic(x) + clamped(x, LOWEST, -LOWEST) * logistic_slope(x); }
