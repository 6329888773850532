## x tanh(ln(1 + e^x)), which is x n / (n + 2), where n = e^x (e^x + 2).
#define MISH_SATURATED 24  // From here on the tanh is 1, and up to here n cannot overflow.

FUNCTION real mish_value(real x)
{
    const real power = exp_full(smaller(x, MISH_SATURATED)), n = power * (power + 2);
    const real factor = larger(x, LOWEST);
    return with_tail(factor * smaller(quick_divide(n, n + 2), 1), factor, x);
}

FUNCTION real mish_slope(real x)
{
    x = clamped(x, LOWEST, MISH_SATURATED);
    const real power = exp_full(x), n = power * (power + 2), inverse = quick_divide(1, n + 2);
    return with_tail((n + x * power * (4 * power + 4) * inverse) * inverse, 1 + x, x);
}
