## For CPUs, without barriers. A work-item takes consecutive strips.
<%include file="/strategies/cpu/parts/strips.cl"/>
<%include file="/strategies/parts/cascade.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index end = SHARE_END(strip_count(all));
    for (index number = SHARE_BEGIN(strip_count(all)); number < end; number++) {
        const strip s = open_strip(all, number);
        const statistic whole = fold_strip(s, open_strip(all, fewer(number + 1, end - 1)), c, shared);
        write_summaries(s, whole, c);
        write_strip(s, whole, with_row_inputs(c, s), shared);
    }
}
