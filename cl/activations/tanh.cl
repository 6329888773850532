## The hyperbolic tangent.
FUNCTION real tanh_value(real x) { return tanh_of_half(2 * x); }
FUNCTION real tanh_slope(real x) { return 4 * logistic_slope(2 * x); }
FUNCTION real tanh_slope_from_y(real y) { return (1 - y) * (1 + y); }
