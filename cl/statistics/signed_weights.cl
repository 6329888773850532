## The sum of b e^((x - maximum) / temperature), for coefficients b of any sign and size. As in log_weights.cl, the terms
## at the maximum are summed apart from the rest, unless they are large.
##
## A great coefficient can make up for an exponential that underflows, so it is multiplied twice by a square root. Sums span
## more than the range, so they are held RAISED times too large, and large terms go to a sum that is as much too small.
## _ops/signed_weights.py has the same numbers.
#define HAS_MAX 1
#define TERM_SCALE_ROOT 4  // Terms are square roots, and their scale is applied in two steps.
<%include file="statistic.cl"/>

#define RAISED (ROOT_UNIT * ROOT_UNIT)

// Smaller terms leave a raised sum room for 2^39 of them.
#define LARGE_TERM ${"0x1p24f" if scalar == "float" else "0x1p512"}
#define HUGE_SUM (LARGE_TERM * 0x1p32f)

// Each step lies between the value and the result, so none leaves the range unless that does.
FUNCTION real times_square(real value, real root)
{
    return value * root * root;
}

FUNCTION real max_candidate(element e)
{
    return e.x;
}

FUNCTION real root_of_weight(real x, real maximum, constants c)
{
    return exp_root(exponent_gap(x, maximum, c), exponent_scale(c));
}

FUNCTION real term_of(element e, real maximum, constants c)
{
    return root_of_weight(e.x, maximum, c);
}

FUNCTION statistic fold(statistic s, element e, real root, constants c)
{
    const real raised = times_square(e.b, root);
    const flag is_large = fabs(raised) > LARGE_TERM * RAISED, is_max = e.x == s.maximum;
    if (${"any(is_large)" if vector else "is_large"}) {
        s.sums[LARGE] = is_large ? s.sums[LARGE] + times_square(e.b, root * (1 / RAISED)) : s.sums[LARGE];
    }

    // Infinite terms stay infinite, so that those of opposite signs make a NaN.
    const real unit = s.maximum == INFINITY ? s.maximum : (real)(RAISED);
    s.sums[AT_MAX] = is_max & !is_large ? s.sums[AT_MAX] + e.b * unit : s.sums[AT_MAX];
    s.sums[REST] = is_max | is_large ? s.sums[REST] : s.sums[REST] + raised;
    return s;
}

FUNCTION statistic add(statistic a, statistic b)
{
    UNROLL for (int i = 0; i < SUM_COUNT; i++) a.sums[i] += b.sums[i];
    return a;
}

// Where `is_below`, the sums are multiplied by a weight, which is given by its `exp_root`.
FUNCTION statistic decayed(statistic s, flag is_below, real root)
{
    const real small = times_square(s.sums[AT_MAX] + s.sums[REST], root * (1 / ROOT_UNIT));
    const real large = times_square(s.sums[LARGE], root * (1 / ROOT_UNIT));
    const real raised = times_square(s.sums[LARGE], root * ROOT_UNIT);
    const flag stays_large = fabs(raised) > LARGE_TERM * RAISED;
    s.sums[AT_MAX] = is_below ? (real)(0) : s.sums[AT_MAX];
    s.sums[REST] = is_below ? (stays_large ? small : small + raised) : s.sums[REST];
    s.sums[LARGE] = is_below ? (stays_large ? large : (real)(0)) : s.sums[LARGE];
    return s;
}

FUNCTION statistic rebase(statistic s, real maximum, constants c)
{
    s = decayed(s, s.maximum != maximum, root_of_weight(s.maximum, maximum, c));
    s.maximum = maximum;
    return s;
}

// The whole sum is e^(top + lift) (at_top + rest), where `lift` is 0 unless the sum is near an end of the range.
// A term has the same scale once its root is multiplied by `root_scale`.
typedef struct {
    real top, lift, at_top, rest, root_scale;
} signed_sum;

% if operation.has("sink"):
<%include file="sink.cl"/>

% endif
FUNCTION signed_sum signed_sum_of(statistic row, constants c)
{
    signed_sum s;
    s.top = as_logit(row.maximum, c);
    real decay_root = 1;
% if operation.has("sink"):
    const flag is_empty = (row.maximum == LOWEST) & (row.sums[AT_MAX] == 0) & (row.sums[LARGE] == 0);
    const real height = sink_height(row, is_empty, c), root = exp_root(-fabs(height), 1);
    row = decayed(row, height > 0, root);
    row.sums[AT_MAX] = height > 0 ? (real)(RAISED) : row.sums[AT_MAX];
    row.sums[REST] = height > 0 ? row.sums[REST] : row.sums[REST] + root * root;
    s.top = height > 0 ? (real)(c.sink) : s.top;
    decay_root = height > 0 ? root * (1 / ROOT_UNIT) : decay_root;
% endif

    // Large terms may cancel those at the maximum, so the rest comes last.
    const real size = fabs(row.sums[AT_MAX] + times_square(row.sums[LARGE], RAISED) + row.sums[REST]);
    const flag is_tiny = size < 1, is_huge = size > HUGE_SUM * RAISED;
    const real lift = 2 * ROOT_BITS * REAL(0.6931471805599453);
    const real root_scale = is_tiny ? (real)(1) : is_huge ? (real)(1 / RAISED) : (real)(1 / ROOT_UNIT);
    s.lift = is_tiny ? -lift : is_huge ? lift : (real)(0);
    s.at_top = times_square(row.sums[AT_MAX], root_scale) + times_square(row.sums[LARGE], root_scale * RAISED);
    s.rest = times_square(row.sums[REST], root_scale);
    s.root_scale = root_scale * decay_root;
    return s;
}
