## What a statistic is: a few sums of terms, which may be measured against the largest value seen.
## A statistic's file sets HAS_PEAK and SUM_COUNT, includes this, and defines what is declared here.
typedef struct {
    real peak;
    real sums[SUM_COUNT];
} statistic;

// The peak is the largest of these, and no less than LOWEST: -inf minus LOWEST is no NaN.
FUNCTION real peak_candidate(element e);

// What an element contributes. A strategy may keep it for the operation's `result`.
FUNCTION real term_of(element e, real peak, constants c);

FUNCTION statistic fold(statistic s, element e, real term);

// For statistics with the same peak.
FUNCTION statistic add(statistic a, statistic b);

// The same statistic, measured against a peak that is no lower.
FUNCTION statistic rebase(statistic s, real peak, constants c);

FUNCTION statistic empty_statistic(real peak)
{
    statistic s;
    s.peak = peak;
    UNROLL for (int i = 0; i < SUM_COUNT; i++) s.sums[i] = 0;
    return s;
}

FUNCTION statistic merge(statistic a, statistic b, constants c)
{
    real peak = larger(a.peak, b.peak);
    return add(rebase(a, peak, c), rebase(b, peak, c));
}
