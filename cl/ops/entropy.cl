## A row's entropy, or its gradient. With the depths d = (max x - x) / temperature, and p = e^-d / sum(e^-d):
##   entropy = log(sum(e^-d)) + sum(p d)
##   dx      = dy p (d - sum(p d)) / temperature
<%include file="/statistics/moment.cl"/>

typedef struct {
    real out;
    depths row;
} summary;

FUNCTION summary summarize(statistic row, real term_scale, constants c)
{
    summary s;
    s.row = depths_of(row);
    s.out = s.row.entropy;
    return s;
}
% if not out.per_row:

FUNCTION real result(element e, real term, summary s, constants c)
{
    const real dx = slope_of_entropy(e.x, s.row, c) * (s.row.to_probability * c.dy);
    return if_kept(e, c.dy == 0 ? (real)(0) : over_temperature(dx, c));
}
% endif
