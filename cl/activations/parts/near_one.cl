## e^d - 1 and ln(1 + v), which stay accurate where they are tiny. In float32 they are minimax fits, since
## the drivers' own versions are several times slower.
<%namespace file="polynomial.cl" import="polynomial"/>\
% if scalar == "double":
FUNCTION real exp_minus_1(real d) { return expm1(d); }
FUNCTION real log_of_1_plus(real v) { return log1p(v); }
% else:
FUNCTION real exp_minus_1(real d)
{
% if coarse_activation:
    const real near = d * (d * 0.5f + 1), far = exp_full(d) - 1;
    return fabs(d) < 0.01f ? near : far;
% else:
    // The fit is good to 0.2 eps. Beyond it, the subtraction magnifies an error 2.4 times at most.
${polynomial("d", [1.0, 0.49999997, 0.16666542, 0.0416674316, 0.00836687349, 0.00138718612])}\
    const real near = sum * d, far = exp_full(d) - 1;
    return fabs(d) < 0.35f ? near : far;
% endif
}

// For v from 0 to 1, where the fit is good to 0.3 eps.
FUNCTION real log_of_1_plus(real v)
{
${polynomial("v", [1.0, -0.499996483, 0.3332133, -0.248572171, 0.191538483, -0.137541875, 0.0792088285,
                   -0.0300683007, 0.00536542246])}\
    return sum * v;
}
% endif
