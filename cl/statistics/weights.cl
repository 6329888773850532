## The sum of the weights e^((x - maximum) / temperature). A NaN or +inf makes it NaN; only -inf makes it 0.
#define HAS_MAX 1
<%include file="statistic.cl"/>

FUNCTION real max_candidate(element e)
{
    return e.x;
}

FUNCTION real term_of(element e, real maximum, constants c)
{
    return weight(e.x, maximum, c);
}

FUNCTION statistic fold(statistic s, element e, real term, constants c)
{
    s.sums[WEIGHTS] += term;
    return s;
}

FUNCTION statistic add(statistic a, statistic b)
{
    a.sums[WEIGHTS] += b.sums[WEIGHTS];
    return a;
}

FUNCTION statistic rebase(statistic s, real maximum, constants c)
{
    s.sums[WEIGHTS] *= weight(s.maximum, maximum, c);
    s.maximum = maximum;
    return s;
}

% if operation.has("sink"):
<%include file="sink.cl"/>

% endif
FUNCTION real to_probability(statistic row, real term, constants c)
{
% if operation.has("sink"):
    const real height = sink_height(row, row.sums[WEIGHTS] == 0, c), decay = exp_decay(height);
    return quick_divide(height > 0 ? term * decay : term, height > 0 ? row.sums[WEIGHTS] * decay + 1 : row.sums[WEIGHTS] + decay);
% else:
    return quick_divide(term, row.sums[WEIGHTS]);
% endif
}
