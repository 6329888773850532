## 1 / (1 + e^-x).
FUNCTION real sigmoid_value(real x) { return logistic(x); }
FUNCTION real sigmoid_slope(real x) { return logistic_slope(x); }
FUNCTION real sigmoid_slope_from_y(real y) { return y * (1 - y); }
