## The sigmoid of x clamped to [-40, 13], as in Paddle.
FUNCTION real sigmoid_clamped_value(real x) { return logistic(clamped(x, -40, 13)); }
FUNCTION real sigmoid_clamped_slope(real x) { return logistic_slope(clamped(x, -40, 13)); }
FUNCTION real sigmoid_clamped_slope_from_y(real y) { return y * (1 - y); }
