## y = d - log(sum(e^d)), where d = (x - max x) / temperature.
<%include file="/statistics/log_weights.cl"/>

typedef struct {
    real maximum;
    real log_sum;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    summary s;
    s.maximum = row.maximum;
    s.log_sum = log_of_weights(row) + (row.maximum - row.maximum);  // A +inf makes the whole row NaN.
    return s;
}

FUNCTION real result(element e, real term, summary s, constants c)
{
    return if_kept(e, below_max(e.x, s.maximum, c) - s.log_sum);
}
