## The hyperbolic tangent.
<%include file="parts/logistic.cl"/>
<%include file="parts/tangent.cl"/>

FUNCTION real activation(real x) { return tanh_of_half(2 * x); }
FUNCTION real slope_from_x(real x) { return 4 * logistic_slope(2 * x); }
FUNCTION real slope_from_y(real y) { return (1 - y) * (1 + y); }
