## x s(x). Where a factor vanishes, x is kept finite.
<%include file="parts/logistic.cl"/>
<%include file="parts/tail.cl"/>

FUNCTION real activation(real x)
{
    const real factor = larger(x, LOWEST);
    return with_tail(factor * logistic(x), factor, x);
}

FUNCTION real slope_from_x(real x)
{
    const real factor = clamped(x, LOWEST, -LOWEST);
    return with_tail(logistic(x) + factor * logistic_slope(x), 1 + factor, x);
}
