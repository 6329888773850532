## dx = (dy - e^y sum(dy)) / temperature.
<%include file="/statistics/sum.cl"/>

typedef real summary;

FUNCTION real term_of(element e, real peak, constants c)
{
    return e.dy;
}

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    return sum_of_terms(row);
}

FUNCTION real result(element e, real term, summary total_dy, constants c)
{
    return if_kept(e, over_temperature(e.dy - exp_full(e.y) * total_dy, c));
}
