## The logarithm of the sum of the weights e^((x - maximum) / temperature). The maximum's own weight of 1 would
## swamp tiny ones, so values at the maximum are counted apart from the rest.
##
## An operation's statistic may have more sums than these two. Its template then defines `fold_more` and `rebase_more`.
<% has_more = len(operation.statistic.sums) > 2 %>\
#define HAS_MAX 1
<%include file="/common/logarithm.cl"/>
<%include file="statistic.cl"/>

FUNCTION real max_candidate(element e)
{
    return e.x;
}

// Many subnormal weights add up to a normal number, so the terms and their sum REST are raised.
FUNCTION real raised_weight(real x, real maximum, constants c)
{
    return exp_raised(exponent_gap(x, maximum, c), exponent_scale(c));
}

FUNCTION real term_of(element e, real maximum, constants c)
{
    return raised_weight(e.x, maximum, c);
}

% if has_more:
FUNCTION statistic fold_more(statistic s, element e, real term, constants c);

// It is given the statistic before any of that has changed.
FUNCTION statistic rebase_more(statistic s, real maximum, constants c);

% endif
FUNCTION statistic fold(statistic s, element e, real term, constants c)
{
    s.sums[AT_MAX] = e.x == s.maximum ? s.sums[AT_MAX] + 1 : s.sums[AT_MAX];
    s.sums[REST] = e.x == s.maximum ? s.sums[REST] : s.sums[REST] + term;
    return ${"fold_more(s, e, term, c)" if has_more else "s"};
}

FUNCTION statistic add(statistic a, statistic b)
{
    UNROLL for (int i = 0; i < SUM_COUNT; i++) a.sums[i] += b.sums[i];
    return a;
}

FUNCTION statistic rebase(statistic s, real maximum, constants c)
{
% if has_more:
    s = rebase_more(s, maximum, c);
% endif
    const real all_below = (s.sums[AT_MAX] + lowered(s.sums[REST])) * raised_weight(s.maximum, maximum, c);
    s.sums[AT_MAX] = s.maximum == maximum ? s.sums[AT_MAX] : (real)(0);
    s.sums[REST] = s.maximum == maximum ? s.sums[REST] : all_below;
    s.maximum = maximum;
    return s;
}

% if operation.statistic.is_abridged:
// Both sums in one, which loses nothing: it takes only one value to be at the maximum.
FUNCTION real abridged(statistic s)
{
    return (s.sums[AT_MAX] - 1) * RAISED_BY + s.sums[REST];
}

FUNCTION statistic unabridged(real maximum, real sum)
{
    const statistic s = {maximum, {(real)(1), sum}};
    return s;
}

% endif
// The sum less 1. NaN if the row holds a NaN, -1 if it holds only -inf, and finite otherwise: with a +inf too.
FUNCTION real rest_of_weights(statistic row)
{
    return (row.sums[AT_MAX] - 1) + lowered(row.sums[REST]);
}

// The logarithm of the sum of e^logits, in parts that are added last. `top` is the greatest logit, which lies `lift` above
// the row's maximum where it is a sink.
typedef struct {
    real top, lift, beyond_top;
} log_sum_parts;

% if operation.has("sink"):
<%include file="sink.cl"/>

% endif
FUNCTION log_sum_parts log_sum_of(statistic row, constants c)
{
    const real rest = rest_of_weights(row), top = as_logit(row.maximum, c);
% if operation.has("sink"):
    const real height = sink_height(row, rest == -1, c), decay = exp_decay(height);
    const log_sum_parts parts = {
        height > 0 ? (real)(c.sink) : top, larger(0, height), log_one_plus(height > 0 ? (1 + rest) * decay : rest + decay)
    };
% else:
    const log_sum_parts parts = {top, (real)(-0.0f), log_one_plus(rest)};  // Adding -0 takes no instruction.
% endif
    return parts;
}
