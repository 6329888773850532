## x above 0, and 0.01 x below.
FUNCTION real relie_slope(real x) { return x > 0 ? REAL(1.0) : REAL(0.01); }
FUNCTION real relie_slope_from_y(real y) { return relie_slope(y); }
FUNCTION real relie_value(real x) { return x * relie_slope(x); }
