## What tokens' log-probabilities need of the whole row: its maximum, as `top`, and the logarithm of its sum of weights.
## Or the gradient as it is where no token lies, with `total` the sum of the tokens' own:
##   dx = (dentropy p (depth - mean depth) - total p) / temperature
## A forward call's first output is the entropy, or else `top`. The kernels in cl/lookups/ do the rest.
<% has_entropy = "moment" in operation.statistic.sums %>\
#define RUN_LENGTH 8  // A log-probability is float32, whatever the logits are.
<%include file="/statistics/${'moment' if has_entropy else 'log_weights'}.cl"/>

typedef struct {
    real out, top, log_sum, for_weight;
% if has_entropy:
    real mean_depth, for_depth;
% endif
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const real rest = rest_of_weights(row) + (row.maximum - row.maximum);  // A +inf makes the whole row NaN.
    summary s;
    s.out = s.top = row.maximum;
    s.log_sum = log_one_plus(rest);
% if has_entropy:
    const depths d = depths_of(row);
    s.out = d.entropy;
    s.mean_depth = d.mean_depth;
    s.for_depth = ${"row_over_temperature(d.to_probability * c.dentropy, c)" if operation.is_gradient else 0};
% endif
    s.for_weight = ${"c.total == 0 ? (real)(0) : row_over_temperature(quick_divide(-c.total, 1 + rest), c)" if operation.is_gradient else 0};
% if operation.reuses_terms:
    s.for_weight *= term_scale;
% endif
    return s;
}
% if not out.per_row:

FUNCTION real result(element e, real term, summary s, constants c)
{
% if has_entropy:
    // The weight comes first, since a depth times a huge gradient would overflow.
    const real w = lowered(raised_weight(e.x, s.top, c));
    const real dx = w * (depth_of(e.x, s.top, c) - s.mean_depth) * s.for_depth + w * s.for_weight;
    const flag is_pulled = (c.total != 0) | ((real)(c.dentropy) != 0);
% else:
    const real dx = lowered(term) * s.for_weight;
    const flag is_pulled = c.total != 0;
% endif
    return if_kept(e, is_pulled ? element_over_temperature(dx, c) : (real)(0));
}
% endif
