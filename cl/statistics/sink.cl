## A sink is one more logit, which joins a row's statistic once that is whole.

// How far it lies above the row's greatest logit. A bad one makes the row NaN.
FUNCTION real sink_height(statistic row, flag is_empty, constants c)
{
    const real sink = c.sink, height = is_empty ? (real)(INFINITY) : sink - as_logit(row.maximum, c);
    return sink == -INFINITY ? sink : sink < INFINITY ? height : (real)(NAN);
}
