## y = max x / temperature + log(sum(e^d)), where d = (x - max x) / temperature. One result a row.
<%include file="/statistics/log_weights.cl"/>

typedef struct {
    real out;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const log_sum_parts parts = log_sum_of(row, c);
    const summary s = {parts.top + parts.beyond_top};
    return s;
}
