## The sum of the weights e^((x - peak) / temperature). A NaN or +inf makes it NaN; only -inf makes it 0.
#define HAS_PEAK 1
enum { WEIGHTS, SUM_COUNT };
<%include file="statistic.cl"/>

FUNCTION real weight(real x, real peak, constants c)
{
    return exp_weight(gap(x, peak, c), gap_scale(c));
}

FUNCTION real peak_candidate(element e)
{
    return e.x;
}

FUNCTION real term_of(element e, real peak, constants c)
{
    return weight(e.x, peak, c);
}

FUNCTION statistic fold(statistic s, element e, real term)
{
    s.sums[WEIGHTS] += term;
    return s;
}

FUNCTION statistic add(statistic a, statistic b)
{
    a.sums[WEIGHTS] += b.sums[WEIGHTS];
    return a;
}

FUNCTION statistic rebase(statistic s, real peak, constants c)
{
    s.sums[WEIGHTS] *= weight(s.peak, peak, c);
    s.peak = peak;
    return s;
}

// What turns a term that was measured against `term_peak` into a probability.
FUNCTION real to_probability(statistic row, real term_peak, constants c)
{
    return quick_divide(weight(term_peak, row.peak, c), row.sums[WEIGHTS]);
}
