## dx = dy s / temperature, where s is a term's share of the sum, of any sign and size. A dy of 0 gives 0, even where s is NaN.
<%include file="/statistics/signed_weights.cl"/>

typedef struct {
    real root_scale, inverse;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const signed_sum sum = signed_sum_of(row, c);

    // The roots do most of the dividing, or the terms of a tiny sum would underflow. An infinite sum gives NaN.
    const real total = sum.at_top + sum.rest, scale = total == 0 ? (real)(1) : rsqrt(fabs(total));
    const summary s = {times_square(sum.root_scale * scale, term_scale), quick_divide(1, times_square(total, scale))};
    return s;
}

FUNCTION real result(element e, real root, summary s, constants c)
{
    const real share = times_square(e.b, root * s.root_scale) * s.inverse;
    return if_kept(e, c.dy == 0 ? (real)(0) : over_temperature(share * c.dy, c));
}
