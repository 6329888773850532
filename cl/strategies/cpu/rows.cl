## For CPUs, without barriers. A work-item takes consecutive strips.
<%include file="/strategies/cpu/parts/strips.cl"/>
<%include file="/strategies/parts/cascade.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
% if geometry.streaming:
    shared->results.lines = 0;
% endif
    const index end = SHARE_END(strip_count(all));
    for (index number = SHARE_BEGIN(strip_count(all)); number < end; number++) {
        const strip s = open_strip(all, number);
        const strip next = open_strip(all, fewer(number + 1, end - 1));
        const statistic whole = fold_strip(s, next, c, shared);
        write_summaries(s, whole, c);
        write_strip(s, whole, with_row_inputs(c, s), shared);
% if geometry.streaming:
        backlog results = defer_run(s.start.out, (LOCAL scalar*)shared->terms, (int)all.length);
        if (number + 1 == end) drain(&results, results.lines);
        drain_apart_from(&results, (size_t)next.start.${element_inputs[0].name});
        shared->results = results;
        PREFETCH(next.start.out + all.length, 1);
% endif
    }
}
