## KL(P || Q), or its gradient for either. With u as in the statistic, and L = log(sum(v) / sum(w)):
##   KL = L - mean(u) = mean(e^u - 1 - u) - (e^L - 1 - L), where means are under P
##   dq = dy (q - p) / temperature
##   dp = dy p (mean(u) - u) / temperature
<%include file="/statistics/divergence.cl"/>

typedef struct {
    real out;
    peak maximum;
    real mean_ratio, log_of_sums, to_p, to_q;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    // A NaN or a +inf in either makes the row NaN. Where P has nothing left, all else is 0.
    const real spoilt = 0 * (row.sums[WEIGHTS] + row.sums[Q_WEIGHTS]);
    const flag is_empty = row.sums[WEIGHTS] == 0, is_infinite = isnan(row.sums[FAR_DRIFT]);
    summary s;
    s.maximum = row.maximum;
    s.to_p = spoilt + (is_empty ? (real)(0) : quick_divide(1, row.sums[WEIGHTS]));
    s.to_q = spoilt + (is_empty ? (real)(0) : quick_divide(1, row.sums[Q_WEIGHTS]));

    const real mean = fabs(row.sums[DRIFT]) < INFINITY ? row.sums[DRIFT] * s.to_p : row.sums[FAR_DRIFT] * s.to_p * FAR;
    const real excess = row.sums[EXCESS] * s.to_p;
    const flag is_near = fabs(mean) + excess < 0.5f;
    s.log_of_sums = is_near ? log1p(mean + excess) : log(row.sums[Q_WEIGHTS] * s.to_p);
    s.mean_ratio = is_infinite ? (real)(NAN) : mean;
    const real divergence = is_near ? excess - excess_of(s.log_of_sums) : s.log_of_sums - mean;
    s.out = spoilt + (is_infinite ? (real)(INFINITY) : larger(0, divergence));
    return s;
}
% if not out.per_row:

FUNCTION real result(element e, real term, summary s, constants c)
{
    const real p = weight(e.p_logits, s.maximum.of[OF_P], c) * s.to_p, u = log_ratio(e.p_logits, e.q_logits, s.maximum, c);
% if operation.name.endswith("_p"):
    const real dx = p == 0 ? p : p * (s.mean_ratio - u);
% else:
    const real q = weight(e.q_logits, s.maximum.of[OF_Q], c) * s.to_q, log_q_over_p = u - s.log_of_sums;
    const real near = p * (log_q_over_p + excess_of(log_q_over_p)), dx = fabs(log_q_over_p) < 1 ? near : q - p;
% endif
    return if_kept(e, c.dy == 0 ? (real)(0) : over_temperature(dx * c.dy, c));
}
% endif
