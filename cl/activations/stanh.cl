## b tanh(a x).
FUNCTION real stanh_value(real x, real a, real b) { return b * tanh_of_half(2 * times_parameter(x, a)); }
FUNCTION real stanh_slope(real x, real a, real b) { return 4 * a * b * logistic_slope(2 * times_parameter(x, a)); }
FUNCTION real stanh_slope_from_y(real y, real a, real b) { return larger(0, fabs(b) - fabs(y)) * (a / b) * (fabs(b) + fabs(y)); }
