## A row's entropy, or its gradient. With the depths d = (max x - x) / temperature, and p = e^-d / sum(e^-d):
##   entropy = log(sum(e^-d)) + sum(p d)
##   dx      = dy p (d - sum(p d)) / temperature
## The statistic also sums d e^-d, as the MOMENT. No term of the entropy is negative, so a tiny one survives.
<%include file="/statistics/log_weights.cl"/>

// It is finite, so that a weight of 0 adds 0.
FUNCTION real depth_of(real x, real maximum, constants c)
{
    return -larger(below_max(x, maximum, c), LOWEST);
}

FUNCTION statistic fold_more(statistic s, element e, real term, constants c)
{
    s.sums[MOMENT] += term * depth_of(e.x, s.maximum, c);
    return s;
}

FUNCTION statistic rebase_more(statistic s, real maximum, constants c)
{
    const real factor = raised_weight(s.maximum, maximum, c);
    const real weights = (s.sums[AT_MAX] + lowered(s.sums[REST])) * factor;
    const real deeper = lowered(s.sums[MOMENT]) * factor + weights * depth_of(s.maximum, maximum, c);
    s.sums[MOMENT] = s.maximum == maximum ? s.sums[MOMENT] : deeper;
    return s;
}

typedef struct {
    real out;
    real maximum, mean_depth, to_probability;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    // A row with nothing left is taken for one with a single value, and a +inf makes a row NaN.
    const real found = rest_of_weights(row), rest = (found == -1 ? (real)(0) : found) + (row.maximum - row.maximum);
    summary s;
    s.maximum = row.maximum;
    s.to_probability = quick_divide(1, 1 + rest);
    s.mean_depth = lowered(row.sums[MOMENT]) * s.to_probability;
    s.out = log1p(rest) + s.mean_depth;
    return s;
}
% if not out.per_row:

// The weight is found again, since keeping it beside its element would double a GPU's registers.
FUNCTION real result(element e, real term, summary s, constants c)
{
    const real slope = lowered(raised_weight(e.x, s.maximum, c) * (depth_of(e.x, s.maximum, c) - s.mean_depth));
    return if_kept(e, c.dy == 0 ? (real)(0) : over_temperature(slope * (s.to_probability * c.dy), c));
}
% endif
