## An operation on a chunk of a row, as far as the statistic. That takes the place of its summary.
#define summary summary_of_whole
#define summarize summarize_whole
<%include file="/ops/${operation.template}.cl"/>
#undef summary
#undef summarize

typedef struct {
    real ${", ".join(each.name for each in row_outputs)};
} summary;

FUNCTION summary summarize(statistic chunk, real term_scale, constants c)
{
    summary s;
% for part, output in zip(peak_parts, row_outputs):
    s.${output.name} = chunk.maximum${part};
% endfor
% for name in operation.statistic.sums:
    s.${name} = chunk.sums[${name.upper()}]${" / RAISED_BY" * (name in operation.statistic.raised)};
% endfor
    return s;
}
