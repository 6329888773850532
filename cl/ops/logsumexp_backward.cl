## dx = dy softmax(x) / temperature, with one dy a row.
<%include file="/statistics/weights.cl"/>

typedef real summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    return to_probability(row, term_scale) * c.dy;
}

FUNCTION real result(element e, real term, summary scale, constants c)
{
    return if_kept(e, over_temperature(term * scale, c));
}
