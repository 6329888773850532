## x clamped to [-1, 1].
FUNCTION real activation(real x) { return clamped(x, -1, 1); }
FUNCTION real slope_from_x(real x) { return fabs(x) < 1 ? REAL(1.0) : REAL(0.0); }
FUNCTION real slope_from_y(real y) { return slope_from_x(y); }
