## A row's loss, its gradient, or both. With q the smoothed and weighted targets, and L = logsumexp(x):
##   loss = sum(q (L - x)) + z L^2
##   dx   = softmax(x) (sum(q) + 2 z L) - q
<% loss = "out" if out.per_row else "losses" %>\
#define RUN_LENGTH 8  // A loss is float32, whatever the logits are.
<%include file="/statistics/log_weights.cl" args="with_targets=True"/>

typedef struct {
    real ${loss};
    real for_term, for_target, for_rest;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const real rest = rest_of_weights(row) + (row.peak - row.peak);  // A +inf makes the whole row NaN.
    const real log_sum = log1p(rest), logsumexp = row.peak + log_sum, z_slope = c.z_loss * logsumexp;
    const real weight = ${"c.label_weight" if label_values else 1}, mass = weight * row.sums[MASS];
    const real shortfall = weight != 0 ? weight * row.sums[SHORTFALL] * 2 : (real)(0);

    summary s;
    s.${loss} = mass * log_sum + shortfall + z_slope * logsumexp;
% if label_values:
    s.${loss} = c.counted != 0 ? s.${loss} : (real)(0);
% endif
    const real scale = c.loss_scale${" * c.dloss" * ("dloss" in named)}${" / finite_or_nan(c.total_weight)" * ("total_weight" in named)} / (1 + rest);
    s.for_term = term_scale * (mass + 2 * z_slope) * scale;
    s.for_target = weight * scale;
    s.for_rest = s.for_target * rest;
    return s;
}

// q is taken away in two parts. Where it is on the peak the first cancels exactly, so a tiny gradient survives.
FUNCTION real less_target(real pull, real q, summary s)
{
    return (pull - q * s.for_target) - q * s.for_rest;
}

FUNCTION real result(element e, real term, summary s, constants c)
{
    real dx = lowered(term) * s.for_term;
% if label_values:
    dx = e.at_label ? less_target(dx, e.extra_target, s) : dx;
% endif
% if "target" in named or operation.smoothed:
    dx = less_target(dx, e.target, s);
% endif
% if "dloss" in named:
    dx = c.dloss == 0 ? (real)(0) : dx;  // Even in a row whose softmax is NaN.
% endif
    return if_kept(e, dx);
}
