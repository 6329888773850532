## The weights' logarithm, and also the MOMENT: the sum of d e^-d, with the depths d = (maximum - x) / temperature.
<%include file="log_weights.cl"/>

#define DEEPEST 1024  // Every weight below this is 0, and so must be its product with a depth.

FUNCTION real depth_of(real x, real maximum, constants c)
{
    return -larger(below_max(x, maximum, c), (real)(-DEEPEST));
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
    real maximum, mean_depth, to_probability, entropy;
} depths;

// No term of the entropy is negative, so a tiny one survives.
FUNCTION depths depths_of(statistic row)
{
    // A row with nothing left is taken for one with a single value, and a +inf makes a row NaN.
    const real found = rest_of_weights(row), rest = (found == -1 ? (real)(0) : found) + (row.maximum - row.maximum);
    depths d;
    d.maximum = row.maximum;
    d.to_probability = quick_divide(1, 1 + rest);
    d.mean_depth = lowered(row.sums[MOMENT]) * d.to_probability;
    d.entropy = log_one_plus(rest) + d.mean_depth;
    return d;
}
