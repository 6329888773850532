## y = x / sum(x). The summary is the output `sums`.
<%include file="/statistics/sum.cl"/>

typedef real summary;

FUNCTION real term_of(element e, real peak, constants c)
{
    return e.x;
}

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    return sum_of_terms(row);
}

FUNCTION real result(element e, real term, summary sum, constants c)
{
    return divide(e.x, sum);
}
