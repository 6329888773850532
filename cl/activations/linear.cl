## x.
FUNCTION real linear_value(real x) { return x; }
FUNCTION real linear_slope(real x) { return 1; }
FUNCTION real linear_slope_from_y(real y) { return 1; }
