## The sum of b e^((x - maximum) / temperature), for coefficients b of any sign. As in log_weights.cl, the terms at the
## maximum are summed apart from the rest.
#define HAS_MAX 1
<%include file="statistic.cl"/>

FUNCTION real max_candidate(element e)
{
    return e.x;
}

FUNCTION real term_of(element e, real maximum, constants c)
{
    return e.b * exp_scaled(gap(e.x, maximum, c), gap_scale(c));
}

// Infinite terms stay infinite, so that those of opposite signs make a NaN.
FUNCTION statistic fold(statistic s, element e, real term, constants c)
{
    const real unit = s.maximum == INFINITY ? s.maximum : (real)(1);
    s.sums[AT_MAX] = e.x == s.maximum ? s.sums[AT_MAX] + e.b * unit : s.sums[AT_MAX];
    s.sums[REST] = e.x == s.maximum ? s.sums[REST] : s.sums[REST] + term;
    return s;
}

FUNCTION statistic add(statistic a, statistic b)
{
    UNROLL for (int i = 0; i < SUM_COUNT; i++) a.sums[i] += b.sums[i];
    return a;
}

FUNCTION statistic rebase(statistic s, real maximum, constants c)
{
    const real all_below = (s.sums[AT_MAX] + s.sums[REST]) * exp_scaled(gap(s.maximum, maximum, c), gap_scale(c));
    s.sums[AT_MAX] = s.maximum == maximum ? s.sums[AT_MAX] : (real)(0);
    s.sums[REST] = s.maximum == maximum ? s.sums[REST] : all_below;
    s.maximum = maximum;
    return s;
}

// The whole sum is e^top (at_top + rest). Where `top` is a sink, the row's terms have shrunk by `decay`.
typedef struct {
    real top, at_top, rest, decay;
} signed_sum;

% if operation.has("sink"):
<%include file="sink.cl"/>

% endif
FUNCTION signed_sum signed_sum_of(statistic row, constants c)
{
    signed_sum s = {as_logit(row.maximum, c), row.sums[AT_MAX], row.sums[REST], (real)(1)};
% if operation.has("sink"):
    const real height = sink_height(row, (row.maximum == LOWEST) & (s.at_top == 0), c), decay = exp_decay(height);
    s.rest = height > 0 ? (s.at_top + s.rest) * decay : s.rest + decay;
    s.top = height > 0 ? (real)(c.sink) : s.top;
    s.at_top = height > 0 ? (real)(1) : s.at_top;
    s.decay = height > 0 ? decay : s.decay;
% endif
    return s;
}

// A term's share of the sum, which may have either sign and any size.
FUNCTION real to_probability(statistic row, real term, constants c)
{
    const signed_sum s = signed_sum_of(row, c);
    return quotient(term * s.decay, finite_or_nan(s.at_top + s.rest));
}
