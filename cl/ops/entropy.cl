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
    // The weight is found again, since keeping it would double a GPU's registers.
    const real slope = lowered(raised_weight(e.x, s.row.maximum, c) * (depth_of(e.x, s.row.maximum, c) - s.row.mean_depth));
    const real dx = slope * (s.row.to_probability * c.dy);
    return if_kept(e, c.dy == 0 ? (real)(0) : over_temperature(dx, c));
}
% endif
