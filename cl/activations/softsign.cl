## x / (1 + |x|).
FUNCTION real softsign_value(real x)
{
    x = clamped(x, -0x1p60f, 0x1p60f);  // From here on the result is 1.
    return clamped(quick_divide(x, 1 + fabs(x)), -1, 1);
}

FUNCTION real softsign_slope(real x)
{
    const real inverse = quotient(1, 1 + fabs(x));
    return inverse * inverse;
}

FUNCTION real softsign_slope_from_y(real y) { return (1 - fabs(y)) * (1 - fabs(y)); }
