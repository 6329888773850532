## An operation on a chunk of a row, given the statistic of the whole row.
#define summarize summarize_whole
<%include file="/ops/${operation.template}.cl"/>
#undef summarize

FUNCTION summary summarize(statistic chunk, real term_scale, constants c)
{
    statistic whole;
% for part, name in zip(peak_parts, operation.statistic.maxima):
    whole.maximum${part} = c.${name};
% endfor
% for name in operation.statistic.sums:
    whole.sums[${name.upper()}] = c.${name}${" * RAISED_BY" * (name in operation.statistic.raised)};
% endfor
    return summarize_whole(whole, term_scale * term_scale_for(chunk.maximum, whole, c), c);
}
