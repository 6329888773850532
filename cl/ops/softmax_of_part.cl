## Softmax for a part of a row, given the `peak` and the `rest` of the whole.
<%include file="/statistics/weights.cl"/>

typedef real summary;

FUNCTION summary summarize(statistic part, real term_scale, constants c)
{
    // A +inf makes the whole row NaN.
    return quick_divide(term_scale * weight(part.peak, c.peak, c), 1 + c.rest + (c.peak - c.peak));
}

FUNCTION real result(element e, real term, summary scale, constants c)
{
    return if_kept(e, term * scale);
}
