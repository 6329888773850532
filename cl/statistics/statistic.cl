## What a statistic is: a few sums of terms, which may be measured against the largest value seen.
## A statistic's file sets HAS_PEAK and SUM_COUNT, includes this, and defines what is declared here.
typedef struct {
    real peak;
    real sums[SUM_COUNT];
} statistic;

STATIC_ASSERT(statistic_fits_its_plan, sizeof(statistic) <= ${operation.statistic_reals} * sizeof(real));

// How many terms may be folded in a row. One long sum would lose every small term that follows a large one.
#ifndef RUN_LENGTH
#define RUN_LENGTH ${32 if out.dtype.is_16_bit_float else 8}
#endif

// A statistic may name a peak that serves nearly all rows, and say whether it has. That saves a CPU a sweep.
#ifndef USUAL_PEAK
#define USUAL_PEAK LOWEST
#define USUAL_PEAK_MAY_SERVE !HAS_PEAK
#define usual_peak_has_served(s) true
#endif

// The peak is the largest of these, and no less than LOWEST: -inf minus LOWEST is no NaN.
FUNCTION real peak_candidate(element e);

// What an element contributes. A strategy may keep it for the operation's `result`.
FUNCTION real term_of(element e, real peak, constants c);

FUNCTION statistic fold(statistic s, element e, real term);

// For statistics with the same peak.
FUNCTION statistic add(statistic a, statistic b);

// The same statistic, measured against a peak that is no lower.
FUNCTION statistic rebase(statistic s, real peak, constants c);

FUNCTION real weight(real x, real peak, constants c)
{
    return exp_weight(gap(x, peak, c), gap_scale(c));
}

// The `term_scale` for an operation's `summarize`, where kept terms were measured against `term_peak`.
// Where they were measured against the row's own peak, it is 1.
FUNCTION real term_scale_for(real term_peak, statistic row, constants c)
{
    return HAS_PEAK ? weight(term_peak, row.peak, c) : (real)(1);
}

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
