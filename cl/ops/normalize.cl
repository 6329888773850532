## y = x / sum(x).
<%include file="/statistics/sum.cl"/>

typedef struct {
    real sums;
} summary;

FUNCTION real term_of(element e, real peak, constants c)
{
    return e.x;
}

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const summary s = {sum_of_terms(row)};
    return s;
}

FUNCTION real result(element e, real term, summary s, constants c)
{
    return divide(e.x, s.sums);
}
