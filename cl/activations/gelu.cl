## x Phi(x), where Phi is the normal distribution function.
<%namespace file="parts/polynomial.cl" import="polynomial"/>\
#define SATURATED ${40 if scalar == "double" else 15}  // From here on the bell is 0.

// e^(-x^2 / 2). What the square rounds away would be magnified in the tails, so it is put back.
FUNCTION real bell(real x)
{
    const real halved = x * 0.5f, exponent = halved * x, power = exp_decay(exponent);
    return ${"power" if out.dtype.is_16_bit_float else "power - power * fma(halved, x, -exponent)"};
}

FUNCTION real phi(real x)
{
% if scalar == "double":
    return 0.5 * erfc(x * -0.7071067811865476);
% else:
    // Phi(-|x|) is the bell times a smooth function of t. This minimax fit of it is good to 1.1 eps.
    const real t = quick_divide(1, 1 + fabs(x) * (1 / 3.25f));
${polynomial("t", [0.12272694, 0.123309776, 0.105851844, 0.114908598, -0.0251950081, 0.169044375,
                   -0.146916762, 0.0362703018])}\
    const real tail = sum * t * bell(x);
    return x < 0 ? tail : 1 - tail;
% endif
}

FUNCTION real activation(real x)
{
    x = larger(x, -SATURATED);
    return x * phi(smaller(x, SATURATED));
}

FUNCTION real slope_from_x(real x)
{
    x = clamped(x, -SATURATED, SATURATED);
    return phi(x) + x * REAL(0.3989422804014327) * bell(x);
}
