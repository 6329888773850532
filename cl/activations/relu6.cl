## x clamped to [0, 6].
FUNCTION real activation(real x) { return clamped(x, 0, 6); }
FUNCTION real slope_from_x(real x) { return (x > 0) & (x < 6) ? REAL(1.0) : REAL(0.0); }
FUNCTION real slope_from_y(real y) { return slope_from_x(y); }
