## x above 0, and 0.01 x below.
FUNCTION real slope_from_x(real x) { return x > 0 ? REAL(1.0) : REAL(0.01); }
FUNCTION real slope_from_y(real y) { return slope_from_x(y); }
FUNCTION real activation(real x) { return x * slope_from_x(x); }
