## dx = dy softmax(x) / temperature, with one dy a row. A dy of 0 gives 0, even where the softmax is NaN.
<%include file="/statistics/weights.cl"/>

typedef real summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    return c.dy == 0 ? (real)(0) : to_probability(row, term_scale, c) * c.dy;
}

FUNCTION real result(element e, real term, summary scale, constants c)
{
    return if_kept(e, scale == 0 ? (real)(0) : over_temperature(term * scale, c));
}
