## The sum of the rows' losses, or their mean.
<%include file="/statistics/scaled_sum.cl"/>

typedef struct {
    real out;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    // A scale is undone before the division if that shrinks the sum, and else after it.
    const real unscale = unscale_for(row.maximum), total = sum_of_terms(row) * smaller(unscale, 1) * c.loss_scale;
    const summary s = {total${" / finite_or_nan(c.total_weight)" * operation.has("total_weight")} * larger(unscale, 1)};
    return s;
}
