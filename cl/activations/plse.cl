## x / 8 + 1 / 2 on [-4, 4], and a slope of 0.01 beyond.
FUNCTION real plse_value(real x)
{
    const real inside = clamped(x, -4, 4);
    return (inside * 0.125f + 0.5f) + REAL(0.01) * (x - inside);
}

FUNCTION real plse_slope(real x) { return fabs(x) > 4 ? REAL(0.01) : REAL(0.125); }
FUNCTION real plse_slope_from_y(real y) { return (y < 0) | (y > 1) ? REAL(0.01) : REAL(0.125); }
