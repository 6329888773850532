## x times (x + 3) / 6 clamped to [0, 1]. Each sum comes first, and so is exact where it cancels.
FUNCTION real hardswish_value(real x) { return larger(x, -3) * (clamped(x + 3, 0, 6) * REAL(0.16666666666666666)); }
FUNCTION real hardswish_slope(real x) { return x <= -3 ? REAL(0.0) : x < 3 ? (x + 1.5f) * REAL(0.3333333333333333) : REAL(1.0); }
