## ln s(x), which is -softplus(-x).
FUNCTION real log_sigmoid_value(real x) { return smaller(0, x) - log_of_1_plus(exp_decay(x)); }
FUNCTION real log_sigmoid_slope(real x) { return logistic(-x); }
FUNCTION real log_sigmoid_slope_from_y(real y) { return -exp_minus_1(y); }
