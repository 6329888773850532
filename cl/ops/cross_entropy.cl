## A row's loss, its gradient, or both. With q the smoothed and weighted targets, T the temperature, and
## L = logsumexp(x / T):
##   loss = sum(q (L - x / T)) + z L^2
##   dx   = (softmax(x / T) (sum(q) + 2 z L) - q) / T
## The statistic also sums q, as the MASS, and q (maximum - x) / 2, as the SHORTFALL. No term of either cancels.
<% loss = "out" if out.per_row else "losses" %>\
#define RUN_LENGTH 8  // A loss is float32, whatever the logits are.
<%include file="/statistics/log_weights.cl"/>

// A probability of 0 adds nothing, even on -inf. Choosing between two sums here makes Intel's CPU runtime mix up
// work-items' tiles, so it is the term that is chosen.
FUNCTION statistic fold_target(statistic s, real x, real q)
{
    s.sums[MASS] += q;
    s.sums[SHORTFALL] -= q != 0 ? q * half_difference(x, s.maximum) : (real)(0);
    return s;
}

% if label_values:
FUNCTION statistic fold_label(statistic s, element e)
{
    const statistic labelled = fold_target(s, e.x, e.extra_target);
    UNROLL for (int i = MASS; i < SUM_COUNT; i++) s.sums[i] = e.at_label ? labelled.sums[i] : s.sums[i];
    return s;
}

% endif
FUNCTION statistic fold_more(statistic s, element e, real term, constants c)
{
% if "target" in named or operation.smoothed:
    s = fold_target(s, e.x, e.target);
% endif
    return ${"fold_label(s, e)" if label_values else "s"};
}

FUNCTION statistic rebase_more(statistic s, real maximum, constants c)
{
    s.sums[SHORTFALL] -= s.sums[MASS] * half_difference(s.maximum, maximum);
    return s;
}

typedef struct {
    real ${loss};
    real for_term, for_target, for_rest;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    const real rest = rest_of_weights(row) + (row.maximum - row.maximum);  // A +inf makes the whole row NaN.
    const real log_sum = log_one_plus(rest);
    const real logsumexp = c.z_loss != 0 ? as_logit(row.maximum, c) + log_sum : (real)(0), z_slope = c.z_loss * logsumexp;
    const real weight = ${"c.label_weight" if label_values else 1}, mass = weight * row.sums[MASS];
    const real shortfall = weight != 0 ? as_logit(weight * row.sums[SHORTFALL], c) * 2 : (real)(0);

    summary s;
    s.${loss} = mass * log_sum + shortfall + z_slope * logsumexp;
% if label_values:
    s.${loss} = c.counted != 0 ? s.${loss} : (real)(0);
% endif
    const real pull = c.loss_scale${" * c.dloss" * ("dloss" in named)}${" / finite_or_nan(c.total_weight)" * operation.has("total_weight")};
    const real scale = row_over_temperature(pull, c) / (1 + rest);
    s.for_term = term_scale * (mass + 2 * z_slope) * scale;
    s.for_target = weight * scale;
    s.for_rest = s.for_target * rest;
    return s;
}

// q is taken away in two parts. Where it is on the maximum the first cancels exactly, so a tiny gradient survives.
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
    dx = element_over_temperature(dx, c);
% if "dloss" in named:
    dx = c.dloss == 0 ? (real)(0) : dx;  // Even in a row whose softmax is NaN.
% endif
    return if_kept(e, dx);
}
