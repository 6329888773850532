## x on [0, 1], and a slope of 0.001 beyond.
FUNCTION real lhtan_value(real x)
{
    const real inside = clamped(x, 0, 1);
    return inside + REAL(0.001) * (x - inside);
}

FUNCTION real lhtan_slope(real x) { return (x > 0) & (x < 1) ? REAL(1.0) : REAL(0.001); }
FUNCTION real lhtan_slope_from_y(real y) { return lhtan_slope(y); }
