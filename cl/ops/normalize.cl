## y = x / sum(x).
<%include file="/statistics/scaled_sum.cl"/>

typedef struct {
    real sums;
    real scale, scaled_sum;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const summary s = {sum_of_terms(row) * unscale_for(row.maximum), scale_for(row.maximum), sum_of_terms(row)};
    return s;
}

FUNCTION real result(element e, real term, summary s, constants c)
{
    return if_kept(e, divide(SCALED(e.x, s.scale), s.scaled_sum));
}
