## ln(1 + e^x).
<%include file="parts/logistic.cl"/>
<%include file="parts/near_one.cl"/>

FUNCTION real activation(real x) { return larger(0, x) + log_of_1_plus(exp_decay(x)); }
FUNCTION real slope_from_x(real x) { return logistic(x); }
FUNCTION real slope_from_y(real y) { return -exp_minus_1(-y); }
