## 2 s(x) - 1, which is tanh(x / 2).
FUNCTION real loggy_value(real x) { return tanh_of_half(x); }
FUNCTION real loggy_slope(real x) { return 2 * logistic_slope(x); }
FUNCTION real loggy_slope_from_y(real y) { return (1 - y) * (1 + y) * 0.5f; }
