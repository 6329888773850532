## y = log |sum(b e^(x / temperature))|, and the sum's sign. Without that output, a negative sum gives NaN.
<%include file="/statistics/signed_weights.cl"/>

typedef struct {
    real out, sign;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const signed_sum sum = signed_sum_of(row, c);
    const real total = sum.at_top + sum.rest;
    summary s;
    s.sign = total > 0 ? (real)(1) : total < 0 ? (real)(-1) : fabs(total);
    const real near_one = log1p((s.sign * sum.at_top - 1) + s.sign * sum.rest);
    s.out = total == 0 ? (real)(-INFINITY) : sum.top + (sum.lift + (fabs(total) < 0.5f ? log(fabs(total)) : near_one));
% if len(operation.outputs) == 1:
    s.out = total < 0 ? (real)(NAN) : s.out;
% endif
    return s;
}
