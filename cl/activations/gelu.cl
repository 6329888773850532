## x Phi(x), where Phi is the normal distribution function.
<%namespace file="parts/polynomial.cl" import="polynomial"/>\
#define GELU_SATURATED ${40 if scalar == "double" else 15}  // From here on the bell is 0.

// Phi(-a) for a >= 0, given the bell e^(-a^2 / 2). In float32 their ratio is a minimax fit.
FUNCTION real normal_tail(real a, real bell)
{
% if scalar == "double":
    return 0.5 * erfc(a * 0.7071067811865476);
% else:
% if coarse_activation and "dy" not in named:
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

FUNCTION real gelu_value(real x)
{
    const real a = smaller(fabs(x), GELU_SATURATED);
    const real bell = exp_weight(-a * a, 0.5f);
    return larger(x, REAL(-0.0)) - with_tail(a * normal_tail(a, bell), a * normal_tail(a, 1), -a * a * 0.5f);
}

// What rounding took from `exponent`, which is a^2 / 2.
FUNCTION real exponent_error(real a, real exponent)
{
% if target.fma:
    return fma(a * 0.5f, a, -exponent);
% else:
    const real coarse = rint(a * 64) * 0x1p-6f;  // So few bits that its square is exact.
    return (coarse * 0.5f * coarse - exponent) + (a - coarse) * 0.5f * (a + coarse);
% endif
}

FUNCTION real gelu_slope(real x)
{
    // What the square rounds away would be magnified in the tails, so it is put back.
    const real a = smaller(fabs(x), GELU_SATURATED), exponent = a * 0.5f * a;
    const real power = exp_decay(exponent);
    const real error = ${0 if coarse_activation else "exponent_error(a, exponent)"};
    const real bell = ${"power" if coarse_activation else "power - power * error"};

    const real fall = a * REAL(0.3989422804014327);
    const real at_minus_a = with_tail(normal_tail(a, bell) - fall * bell,
                                      (normal_tail(a, 1) - fall) * (1 - error), -exponent);
    return x < 0 ? at_minus_a : 1 - at_minus_a;
}
