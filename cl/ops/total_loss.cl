## The sum of the rows' losses, or their mean.
<%include file="/statistics/sum.cl"/>

typedef struct {
    real out;
} summary;

FUNCTION real term_of(element e, real peak, constants c)
{
    return e.losses;
}

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const summary s = {sum_of_terms(row) * c.loss_scale${" / c.total_weight" * ("total_weight" in named)}};
    return s;
}
