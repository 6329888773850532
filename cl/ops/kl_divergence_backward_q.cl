## dq = dy (q - p) / temperature. Where those nearly agree, q - p = p (e^(u - L) - 1), with u as in the statistic, and
## L = log(sum(v) / sum(w)).
<%include file="/statistics/divergence.cl"/>

typedef struct {
    peak maximum;
    real to_p, to_q;  // Times the gradient's factor.
    real log_of_sums;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const real to_p = normalizer(row, WEIGHTS), growth = row.sums[GROWTH] * to_p, pull = row_over_temperature(c.dy, c);
    const summary s = {row.maximum, to_p * pull, normalizer(row, Q_WEIGHTS) * pull, log_of_sums(row, growth, fabs(growth) < 0.5f)};
    return s;
}

FUNCTION real result(element e, real term, summary s, constants c)
{
    const real p = weight(e.p_logits, s.maximum.of[OF_P], c) * s.to_p, q = weight(e.q_logits, s.maximum.of[OF_Q], c) * s.to_q;
    const real log_q_over_p = ratio_gap(e.p_logits, e.q_logits, s.maximum, c) * gap_scale(c) - s.log_of_sums;
    const real near = p * growth_of(log_q_over_p), dx = fabs(log_q_over_p) < NEAR ? near : q - p;
    return if_kept(e, c.dy == 0 ? (real)(0) : element_over_temperature(dx, c));
}
