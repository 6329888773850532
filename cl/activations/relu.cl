## max(x, 0).
FUNCTION real relu_value(real x) { return larger(0, x); }
FUNCTION real relu_slope(real x) { return x > 0 ? REAL(1.0) : REAL(0.0); }
FUNCTION real relu_slope_from_y(real y) { return relu_slope(y); }
