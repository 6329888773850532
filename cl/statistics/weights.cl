## The sum of the weights e^((x - peak) / temperature). A NaN or +inf makes it NaN; only -inf makes it 0.
#define HAS_PEAK 1
enum { WEIGHTS, SUM_COUNT };
<%include file="statistic.cl"/>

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

FUNCTION real to_probability(statistic row, real term)
{
    return quick_divide(term, row.sums[WEIGHTS]);
}
