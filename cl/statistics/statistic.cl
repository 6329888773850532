## What a statistic is: a few sums of terms, which may be measured against the largest value seen.
## Its Python declaration names the sums. Its template sets HAS_MAX, includes this, and defines what is declared here.
enum { ${", ".join(operation.statistic.sums).upper()}, SUM_COUNT };

// The maximum, or those of several inputs. `peak_parts` has the suffix that selects each.
% if len(peak_parts) == 1:
typedef real peak;
% else:
typedef struct {
    real of[${len(peak_parts)}];
} peak;
% endif

FUNCTION peak lowest_peak(void)
{
    peak lowest;
% for part in peak_parts:
    lowest${part} = LOWEST;
% endfor
    return lowest;
}

FUNCTION peak higher(peak best, peak candidate)
{
% for part in peak_parts:
    best${part} = larger(best${part}, candidate${part});
% endfor
    return best;
}

typedef struct {
    peak maximum;
    real sums[SUM_COUNT];
} statistic;

STATIC_ASSERT(statistic_fits_its_plan, sizeof(statistic) <= ${operation.statistic_reals} * sizeof(real));

// How many terms may be folded in a row. One long sum would lose every small term that follows a large one.
#ifndef RUN_LENGTH
#define RUN_LENGTH ${32 if rounds_to_16_bits else 8}
#endif

// A statistic may name a maximum that serves nearly all rows, and say whether it has. That saves a CPU a sweep.
#ifndef USUAL_MAX
#define USUAL_MAX lowest_peak()
#define USUAL_MAX_MAY_SERVE !HAS_MAX
#define usual_max_has_served(s) true
#endif

// The maximum is the largest of these, and no less than LOWEST: -inf minus LOWEST is no NaN.
FUNCTION peak max_candidate(element e);

// What an element contributes. A strategy may keep it for the operation's `result`.
FUNCTION real term_of(element e, peak maximum, constants c);

FUNCTION statistic fold(statistic s, element e, real term, constants c);

// For statistics with the same maximum.
FUNCTION statistic add(statistic a, statistic b);

// The same statistic, measured against a maximum that is no lower.
FUNCTION statistic rebase(statistic s, peak maximum, constants c);

FUNCTION real weight(real x, real maximum, constants c)
{
    return exp_weight(exponent_gap(x, maximum, c), exponent_scale(c));
}

// A statistic that needs more range than a weight has may ask for a root of it.
#ifndef TERM_SCALE_ROOT
#define TERM_SCALE_ROOT 1
#endif

// The `term_scale` for an operation's `summarize`, where kept terms were measured against `term_max`.
// Where they were measured against the row's own maximum, it is 1.
FUNCTION real term_scale_for(peak term_max, statistic row, constants c)
{
    const real below = exponent_gap(term_max${peak_parts[0]}, row.maximum${peak_parts[0]}, c);
    return HAS_MAX ? exp_weight(below, exponent_scale(c) / TERM_SCALE_ROOT) : (real)(1);
}

FUNCTION statistic empty_statistic(peak maximum)
{
    statistic s;
    s.maximum = maximum;
    UNROLL for (int i = 0; i < SUM_COUNT; i++) s.sums[i] = 0;
    return s;
}

FUNCTION statistic merge(statistic a, statistic b, constants c)
{
    const peak maximum = higher(a.maximum, b.maximum);
    return add(rebase(a, maximum, c), rebase(b, maximum, c));
}
