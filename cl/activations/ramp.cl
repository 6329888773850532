## 1.1 x above 0, and 0.1 x below.
FUNCTION real ramp_slope(real x) { return x > 0 ? REAL(1.1) : REAL(0.1); }
FUNCTION real ramp_slope_from_y(real y) { return ramp_slope(y); }
FUNCTION real ramp_value(real x) { return x * ramp_slope(x); }
