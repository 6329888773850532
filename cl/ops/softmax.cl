## y = e^d / sum(e^d), where d = (x - max x) / temperature.
<%include file="/statistics/weights.cl"/>

typedef real summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    return to_probability(row, term_scale, c);
}

FUNCTION real result(element e, real term, summary scale, constants c)
{
    return if_kept(e, term * scale);
}
