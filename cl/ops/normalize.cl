## y = x / sum(x).
<%include file="/statistics/scaled_sum.cl"/>

typedef struct {
    real sums;
    real scale, scaled_sum;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const summary s = {sum_of_terms(row) * unscale_for(row.peak), scale_for(row.peak), sum_of_terms(row)};
    return s;
}

FUNCTION real result(element e, real term, summary s, constants c)
{
    return divide(SCALED(e.x, s.scale), s.scaled_sum);
}
