## dp = dy p (mean(u) - u) / temperature, where u is as in the statistic, and the mean is under P.
<%include file="/statistics/divergence.cl"/>

typedef struct {
    peak maximum;
    real to_p, mean_gap;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const summary s = {row.maximum, normalizer(row, WEIGHTS), quotient(mean_ratio(row), gap_scale(c))};
    return s;
}

FUNCTION real result(element e, real term, summary s, constants c)
{
    const real p = weight(e.p_logits, s.maximum.of[OF_P], c) * s.to_p;
    const real dx = p * gap_scale(c) * (s.mean_gap - ratio_gap(e.p_logits, e.q_logits, s.maximum, c));
    return if_kept(e, (p == 0) | ((real)(c.dy) == 0) ? (real)(0) : over_temperature(dx * c.dy, c));
}
