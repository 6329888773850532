## KL(P || Q) = L - mean(u) = mean(e^u - 1 - u) - (e^L - 1 - L), where u is as in the statistic, means are under P, and
## L = log(sum(v) / sum(w)).
<%include file="/statistics/divergence.cl"/>

typedef struct {
    real out;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const real to_p = normalizer(row, WEIGHTS), mean = mean_ratio(row), excess = row.sums[EXCESS] * to_p;
    const flag is_near = fabs(mean) + excess < 0.5f;
    const real log_sums = log_of_sums(row, mean + excess, is_near);
    const real divergence = is_near ? excess - excess_of(log_sums) : log_sums - mean;
    const summary s = {0 * to_p + (isnan(row.sums[FAR_DRIFT]) ? (real)(INFINITY) : larger(0, divergence))};
    return s;
}
