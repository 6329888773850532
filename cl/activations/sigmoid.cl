## 1 / (1 + e^-x).
<%include file="parts/logistic.cl"/>

FUNCTION real activation(real x) { return logistic(x); }
FUNCTION real slope_from_x(real x) { return logistic_slope(x); }
FUNCTION real slope_from_y(real y) { return y * (1 - y); }
