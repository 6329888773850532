## The statistic of log_softmax itself, for a part of a row: its peak, and the sum of its weights less 1.
<%include file="/statistics/log_weights.cl"/>

typedef struct {
    real out;
    real rest;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const summary s = {row.peak, rest_of_weights(row)};
    return s;
}
