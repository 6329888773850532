## x s(u), where u = beta x. Where a factor vanishes, the other is kept finite.
FUNCTION real silu_value(real x, real beta)
{
    const real u = times_parameter(x, beta), gate = logistic(u);
    return with_tail(gate == 0 ? REAL(-0.0) : x * gate, clamped(x, LOWEST, -LOWEST), u);
}

FUNCTION real silu_slope(real x, real beta)
{
    const real u = clamped(times_parameter(x, beta), LOWEST, -LOWEST);
    return with_tail(logistic(u) + u * logistic_slope(u), 1 + u, u);
}
