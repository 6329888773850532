## The logistic function s and its slope, from e^-|x|, which cannot overflow and keeps both tails.
FUNCTION real logistic(real x)
{
    const real decay = exp_decay(x);
    return quick_divide(x < 0 ? decay : (real)(1), 1 + decay);
}

FUNCTION real logistic_slope(real x)
{
    const real decay = exp_decay(x), inverse = quick_divide(1, 1 + decay);
    return decay * inverse * inverse;
}
