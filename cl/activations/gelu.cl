## x Phi(x), where Phi is the normal distribution function.
<%namespace file="parts/polynomial.cl" import="polynomial"/>\
#define SATURATED ${40 if scalar == "double" else 15}  // From here on the bell is 0.

// Phi(-a) for a >= 0, given the bell e^(-a^2 / 2). In float32 their ratio is a minimax fit.
FUNCTION real tail(real a, real bell)
{
% if scalar == "double":
    return 0.5 * erfc(a * 0.7071067811865476);
% else:
% if out.dtype.is_16_bit_float and operation.name == "activate":
    // Good to a ninth of a float16 ulp. The slope needs more, because its terms cancel.
    const real t = quick_divide(1, 4 + a);
${polynomial("t", [0.405059516, 1.29906547, 11.4242496, -26.0270367, 246.45874])}\
% else:
    // Good to 1.1 eps.
    const real t = quick_divide(1, 3.25f + a);
${polynomial("t", [0.398862809, 1.30244792, 3.63391256, 12.8177719, -9.12296963, 199.163391,
                   -562.595703, 451.401611])}\
% endif
    return sum * t * bell;
% endif
}

FUNCTION real activation(real x)
{
    const real a = smaller(fabs(x), SATURATED);
    return larger(x, REAL(-0.0)) - a * tail(a, exp_weight(-a * a, 0.5f));
}

FUNCTION real slope_from_x(real x)
{
    // What the square rounds away would be magnified in the tails, so it is put back.
    const real a = smaller(fabs(x), SATURATED), halved = a * 0.5f, exponent = halved * a;
    const real power = exp_decay(exponent);
    const real bell = ${"power" if out.dtype.is_16_bit_float else "power - power * fma(halved, a, -exponent)"};

    const real at_minus_a = tail(a, bell) - a * REAL(0.3989422804014327) * bell;
    return x < 0 ? at_minus_a : 1 - at_minus_a;
}
