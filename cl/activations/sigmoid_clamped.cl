## The sigmoid of x clamped to [-40, 13], as in Paddle.
<%include file="parts/logistic.cl"/>

FUNCTION real activation(real x) { return logistic(clamped(x, -40, 13)); }
FUNCTION real slope_from_x(real x) { return logistic_slope(clamped(x, -40, 13)); }
FUNCTION real slope_from_y(real y) { return y * (1 - y); }
