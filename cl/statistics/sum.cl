## A sum of signed terms, which the operation defines in `term_of`. They may cancel, so what each addition
## rounds away is summed too.
<%page args="scaled=False"/>\
#define HAS_MAX ${int(scaled)}
#define RUN_LENGTH 1024  // Nothing is lost, so one run will do.
<%include file="statistic.cl"/>

// Knuth's two-sum, which finds the rounding error exactly. The scale is a power of two, and fuses with the additions.
FUNCTION statistic plus(statistic s, real term, real scale)
{
    const real before = s.sums[ROUNDED], after = term * scale + before, taken = after - before;
    s.sums[ROUNDED] = after;
    s.sums[LOST] += (before - (after - taken)) + (term * scale - taken);
    return s;
}

FUNCTION statistic add(statistic a, statistic b)
{
    a.sums[LOST] += b.sums[LOST];
    return plus(a, b.sums[ROUNDED], 1);
}

% if not scaled:
FUNCTION real max_candidate(element e)
{
    return LOWEST;
}

FUNCTION statistic fold(statistic s, element e, real term, constants c)
{
    return plus(s, term, 1);
}

FUNCTION statistic rebase(statistic s, real maximum, constants c)
{
    return s;
}

% endif
// An infinite sum has a NaN for its error.
FUNCTION real sum_of_terms(statistic row)
{
    return row.sums[LOST] == row.sums[LOST] ? row.sums[ROUNDED] + row.sums[LOST] : row.sums[ROUNDED];
}
