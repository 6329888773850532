## What stands in for an operation in a batch's unused slots: NaN, and 0 where there is one result a row.
## Nothing depends on the inputs, so the compiler drops their loads.
<%include file="/statistics/sum.cl"/>

typedef struct {
    real sums;
} summary;

FUNCTION real term_of(element e, real peak, constants c)
{
    return 0;
}

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const summary s = {0};
    return s;
}

FUNCTION real result(element e, real term, summary s, constants c)
{
    return NAN;
}
