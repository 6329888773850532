## x from 0 up, and e^x - 1 below.
<%include file="parts/near_one.cl"/>

FUNCTION real activation(real x) { return larger(0, x) + exp_minus_1(smaller(0, x)); }
FUNCTION real slope_from_x(real x) { return exp_decay(smaller(0, x)); }
FUNCTION real slope_from_y(real y) { return smaller(0, y) + 1; }
