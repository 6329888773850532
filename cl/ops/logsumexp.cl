## y = max x / temperature + log(sum(e^d)), where d = (x - max x) / temperature. One result a row.
<%include file="/statistics/log_weights.cl"/>

typedef real summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    return over_temperature(row.peak, c) + log_of_weights(row);
}
