## The hyperbolic tangent of half of x.
FUNCTION real tanh_of_half(real x)
{
    const real fall = exp_minus_1(-fabs(x));
    return copysign(quick_divide(fall, 2 + fall), x);
}
