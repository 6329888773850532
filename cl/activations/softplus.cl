## ln(1 + e^u) / beta, where u = beta x.
FUNCTION real softplus_value(real x, real beta)
{
    const real u = beta * x, inverse = 1 / beta;
    return with_tail((u > 0 ? x : (real)(0)) + log_of_1_plus(exp_decay(u)) * inverse, inverse, u);
}

FUNCTION real softplus_slope(real x, real beta) { return logistic(beta * x); }
FUNCTION real softplus_slope_from_y(real y, real beta) { return -exp_minus_1(-beta * y); }
