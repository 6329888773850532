## slope x + offset, clamped to [0, 1]. The product is compared before the offset is added: fused, their sum would
## miss 0 at the kink by the rounding of a slope such as 1/6.
FUNCTION real hardsigmoid_value(real x, real slope, real offset)
{
    const real rise = times_parameter(x, slope);
    return rise <= -offset ? REAL(0.0) : rise >= 1 - offset ? REAL(1.0) : smaller(rise + offset, 1);
}

FUNCTION real hardsigmoid_slope(real x, real slope, real offset)
{
    const real rise = slope * x;
    return (-offset < rise) & (rise < 1 - offset) ? slope : REAL(0.0);
}

FUNCTION real hardsigmoid_slope_from_y(real y, real slope, real offset) { return (0 < y) & (y < 1) ? slope : REAL(0.0); }
