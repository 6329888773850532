## dx = y (dy - sum(dy y)) / temperature. A y or a dy of 0 counts for nothing, even beside an infinity or a NaN.
<%include file="/statistics/sum.cl"/>

typedef real summary;

FUNCTION real term_of(element e, real maximum, constants c)
{
    return (e.dy != 0) & (e.y != 0) ? e.dy * e.y : (real)(0);
}

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    return sum_of_terms(row);
}

// While the mean is finite, a NaN can only be that of a 0 times something.
FUNCTION real result(element e, real term, summary mean_dy, constants c)
{
    const real dx = e.y * (e.dy - mean_dy);
    return if_kept(e, over_temperature(dx == dx ? dx : mean_dy - mean_dy, c));
}
