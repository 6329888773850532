## 2 s(x) - 1, which is tanh(x / 2).
<%include file="parts/logistic.cl"/>
<%include file="parts/tangent.cl"/>

FUNCTION real activation(real x) { return tanh_of_half(x); }
FUNCTION real slope_from_x(real x) { return 2 * logistic_slope(x); }
FUNCTION real slope_from_y(real y) { return (1 - y) * (1 + y) * 0.5f; }
