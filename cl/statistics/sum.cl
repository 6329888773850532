## A plain sum. The operation defines `term_of`.
#define HAS_PEAK 0
enum { TOTAL, SUM_COUNT };
<%include file="statistic.cl"/>

FUNCTION real peak_candidate(element e)
{
    return LOWEST;
}

FUNCTION statistic fold(statistic s, element e, real term)
{
    s.sums[TOTAL] += term;
    return s;
}

FUNCTION statistic rebase(statistic s, real peak, constants c)
{
    return s;
}
