## y = d - log(sum(e^d)), where d = (x - max x) / temperature.
<%include file="/statistics/log_weights.cl"/>

typedef struct {
    real maximum;
    real log_sum;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const log_sum_parts parts = log_sum_of(row, c);
    summary s;
    s.maximum = row.maximum;
    s.log_sum = parts.lift + parts.beyond_top + (row.maximum - row.maximum);  // A +inf makes the whole row NaN.
    return s;
}

FUNCTION real result(element e, real term, summary s, constants c)
{
    return if_kept(e, below_max(e.x, s.maximum, c) - s.log_sum);
}
