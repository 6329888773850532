## max(x, 0).
FUNCTION real activation(real x) { return larger(0, x); }
FUNCTION real slope_from_x(real x) { return x > 0 ? REAL(1.0) : REAL(0.0); }
FUNCTION real slope_from_y(real y) { return slope_from_x(y); }
