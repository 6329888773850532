## gamma x from 0 up, and gamma alpha (e^x - 1) below.
FUNCTION real selu_value(real x, real alpha, real gamma)
{
    return times_parameter(larger(0, x), gamma) + gamma * alpha * exp_minus_1(smaller(0, x));
}

FUNCTION real selu_slope(real x, real alpha, real gamma) { return x >= 0 ? gamma : gamma * alpha * exp_decay(x); }
FUNCTION real selu_slope_from_y(real y, real alpha, real gamma) { return y >= 0 ? gamma : larger(0, y + gamma * alpha); }
