## x above 0, and slope x below.
FUNCTION real leaky_value(real x, real slope) { return x > 0 ? x : times_parameter(x, slope); }
FUNCTION real leaky_slope(real x, real slope) { return x > 0 ? REAL(1.0) : slope; }
FUNCTION real leaky_slope_from_y(real y, real slope) { return leaky_slope(y, slope); }
