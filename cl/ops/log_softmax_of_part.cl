## log_softmax for a part of a row, given the `peak` and the `rest` of the whole. The part's own sums go unused.
<%include file="/statistics/weights.cl"/>

typedef real summary;

FUNCTION summary summarize(statistic part, real term_scale, constants c)
{
    return log1p(c.rest) + (c.peak - c.peak);  // A +inf makes the whole row NaN.
}

FUNCTION real result(element e, real term, summary log_sum, constants c)
{
    return if_kept(e, below_peak(e.x, c.peak, c) - log_sum);
}
