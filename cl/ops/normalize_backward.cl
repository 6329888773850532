## dx = (dy - sum(dy y)) / sums.
<%include file="/statistics/sum.cl"/>

typedef real summary;

FUNCTION real term_of(element e, real maximum, constants c)
{
    return e.dy * e.y;
}

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    return sum_of_terms(row);
}

FUNCTION real result(element e, real term, summary mean_dy, constants c)
{
    return if_kept(e, divide(e.dy - mean_dy, 1, finite_or_nan(c.sums)));
}
