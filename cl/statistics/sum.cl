## A sum of signed terms, which the operation defines in `term_of`. They may cancel, so what each addition
## rounds away is summed too.
#define HAS_PEAK 0
#define RUN_LENGTH 1024  // Nothing is lost, so one run will do.
enum { ROUNDED, LOST, SUM_COUNT };
<%include file="statistic.cl"/>

FUNCTION real peak_candidate(element e)
{
    return LOWEST;
}

// Knuth's two-sum, which finds the rounding error exactly.
FUNCTION statistic plus(statistic s, real term)
{
    const real before = s.sums[ROUNDED], after = before + term, taken = after - before;
    s.sums[ROUNDED] = after;
    s.sums[LOST] += (before - (after - taken)) + (term - taken);
    return s;
}

FUNCTION statistic fold(statistic s, element e, real term)
{
    return plus(s, term);
}

FUNCTION statistic add(statistic a, statistic b)
{
    a.sums[LOST] += b.sums[LOST];
    return plus(a, b.sums[ROUNDED]);
}

FUNCTION statistic rebase(statistic s, real peak, constants c)
{
    return s;
}

// An infinite sum has a NaN for its error.
FUNCTION real sum_of_terms(statistic row)
{
    return row.sums[LOST] == row.sums[LOST] ? row.sums[ROUNDED] + row.sums[LOST] : row.sums[ROUNDED];
}
