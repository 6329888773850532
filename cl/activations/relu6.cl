## x clamped to [0, 6].
FUNCTION real relu6_value(real x) { return clamped(x, 0, 6); }
FUNCTION real relu6_slope(real x) { return (x > 0) & (x < 6) ? REAL(1.0) : REAL(0.0); }
FUNCTION real relu6_slope_from_y(real y) { return relu6_slope(y); }
