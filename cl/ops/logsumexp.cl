## y = max x / temperature + log(sum(e^d)), where d = (x - max x) / temperature. One result a row.
<%include file="/statistics/log_weights.cl"/>

typedef struct {
    real out;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const summary s = {as_logit(row.maximum, c) + log_of_weights(row)};
    return s;
}
