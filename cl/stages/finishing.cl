## An operation on a part of a row, given the statistic of the whole row.
#define summarize summarize_whole
<%include file="/ops/${operation.name}.cl"/>
#undef summarize

FUNCTION summary summarize(statistic part, real term_scale, constants c)
{
    statistic whole;
    whole.peak = c.peak;
% for name in operation.statistic.sums:
    whole.sums[${name.upper()}] = c.${name}${" * RAISED_BY" * (name == "rest")};
% endfor
    return summarize_whole(whole, term_scale * term_scale_for(part.peak, whole, c), c);
}
