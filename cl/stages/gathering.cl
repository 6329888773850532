## An operation on a part of a row, as far as the statistic. That takes the place of its summary.
#define summary summary_of_whole
#define summarize summarize_whole
<%include file="/ops/${operation.name}.cl"/>
#undef summary
#undef summarize

typedef struct {
    real out, ${", ".join(operation.statistic.sums)};
} summary;

FUNCTION summary summarize(statistic part, real term_scale, constants c)
{
    summary s;
    s.out = part.peak;
% for name in operation.statistic.sums:
    s.${name} = part.sums[${name.upper()}]${" / RAISED_BY" * (name == "rest")};
% endfor
    return s;
}
