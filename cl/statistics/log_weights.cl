## The logarithm of the sum of the weights e^((x - peak) / temperature). The peak's own weight of 1 would
## swamp tiny ones, so values at the peak are counted apart from the rest.
##
## A loss also sums its targets q, as the MASS, and q (peak - x) / 2, as the SHORTFALL. No term of either cancels.
<%page args="with_targets=False"/>\
#define HAS_PEAK 1
enum { AT_PEAK, REST, ${"MASS, SHORTFALL, " if with_targets else ""}SUM_COUNT };
<%include file="statistic.cl"/>

FUNCTION real peak_candidate(element e)
{
    return e.x;
}

// Many subnormal weights add up to a normal number, so the terms and their sum REST are raised.
FUNCTION real raised_weight(real x, real peak, constants c)
{
    return exp_raised(gap(x, peak, c), gap_scale(c));
}

FUNCTION real term_of(element e, real peak, constants c)
{
    return raised_weight(e.x, peak, c);
}

% if with_targets:
// A probability of 0 adds nothing, even on -inf. Choosing between two sums here makes Intel's CPU runtime mix up
// work-items' tiles, so it is the term that is chosen.
FUNCTION statistic fold_target(statistic s, real x, real q)
{
    s.sums[MASS] += q;
    s.sums[SHORTFALL] -= q != 0 ? q * (x * 0.5f - s.peak * 0.5f) : (real)(0);
    return s;
}

% endif
% if "label" in named:
FUNCTION statistic fold_label(statistic s, element e)
{
    const statistic labelled = fold_target(s, e.x, e.extra_target);
    UNROLL for (int i = MASS; i < SUM_COUNT; i++) s.sums[i] = e.at_label ? labelled.sums[i] : s.sums[i];
    return s;
}

% endif
FUNCTION statistic fold(statistic s, element e, real term)
{
    s.sums[AT_PEAK] = e.x == s.peak ? s.sums[AT_PEAK] + 1 : s.sums[AT_PEAK];
    s.sums[REST] = e.x == s.peak ? s.sums[REST] : s.sums[REST] + term;
% if "target" in named or operation.smoothed:
    s = fold_target(s, e.x, e.target);
% endif
    return ${"fold_label(s, e)" if "label" in named else "s"};
}

FUNCTION statistic add(statistic a, statistic b)
{
    UNROLL for (int i = 0; i < SUM_COUNT; i++) a.sums[i] += b.sums[i];
    return a;
}

FUNCTION statistic rebase(statistic s, real peak, constants c)
{
    const real all_below = (s.sums[AT_PEAK] + lowered(s.sums[REST])) * raised_weight(s.peak, peak, c);
    s.sums[AT_PEAK] = s.peak == peak ? s.sums[AT_PEAK] : (real)(0);
    s.sums[REST] = s.peak == peak ? s.sums[REST] : all_below;
% if with_targets:
    s.sums[SHORTFALL] -= s.sums[MASS] * gap(s.peak, peak, c);
% endif
    s.peak = peak;
    return s;
}

// The sum less 1. NaN if the row holds a NaN, -1 if it holds only -inf, and finite otherwise: with a +inf too.
FUNCTION real rest_of_weights(statistic row)
{
    return (row.sums[AT_PEAK] - 1) + lowered(row.sums[REST]);
}

FUNCTION real log_of_weights(statistic row)
{
    return log1p(rest_of_weights(row));
}
