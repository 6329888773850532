## The logarithm of the sum of the weights e^((x - peak) / temperature). The peak's own weight of 1 would
## swamp tiny ones, so values at the peak are counted apart from the rest.
#define HAS_PEAK 1
enum { AT_PEAK, REST, SUM_COUNT };
<%include file="statistic.cl"/>

FUNCTION real peak_candidate(element e)
{
    return e.x;
}

FUNCTION real term_of(element e, real peak, constants c)
{
    return exp_scaled(gap(e.x, peak, c), gap_scale(c));
}

FUNCTION statistic fold(statistic s, element e, real term)
{
    s.sums[AT_PEAK] = e.x == s.peak ? s.sums[AT_PEAK] + 1 : s.sums[AT_PEAK];
    s.sums[REST] = e.x == s.peak ? s.sums[REST] : s.sums[REST] + term;
    return s;
}

FUNCTION statistic add(statistic a, statistic b)
{
    a.sums[AT_PEAK] += b.sums[AT_PEAK];
    a.sums[REST] += b.sums[REST];
    return a;
}

FUNCTION statistic rebase(statistic s, real peak, constants c)
{
    real lowered = (s.sums[AT_PEAK] + s.sums[REST]) * exp_scaled(gap(s.peak, peak, c), gap_scale(c));
    s.sums[AT_PEAK] = s.peak == peak ? s.sums[AT_PEAK] : (real)(0);
    s.sums[REST] = s.peak == peak ? s.sums[REST] : lowered;
    s.peak = peak;
    return s;
}

// NaN if the row holds a NaN, -inf if it holds only -inf, and finite otherwise: with a +inf too.
FUNCTION real log_of_weights(statistic row)
{
    return log1p((row.sums[AT_PEAK] - 1) + row.sums[REST]);
}
