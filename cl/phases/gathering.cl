## An operation on a chunk of a row, as far as the statistic. That takes the place of its summary.
#define summary summary_of_whole
#define summarize summarize_whole
<%include file="/ops/${operation.template}.cl"/>
#undef summary
#undef summarize

typedef struct {
    real out, ${", ".join(operation.statistic.sums)};
} summary;

FUNCTION summary summarize(statistic chunk, real term_scale, constants c)
{
    summary s;
    s.out = chunk.maximum;
% for name in operation.statistic.sums:
    s.${name} = chunk.sums[${name.upper()}]${" / RAISED_BY" * (name in operation.statistic.raised)};
% endfor
    return s;
}
