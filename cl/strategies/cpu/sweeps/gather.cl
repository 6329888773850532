## For CPUs, when there are too few strips to go round. Each is cut into `chunks`, and this first launch leaves
## their statistics in scratch memory.
<%include file="/strategies/cpu/parts/strips.cl"/>
<%include file="/strategies/parts/cascade.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index units = strip_count(all) * all.chunks;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++) {
        const strip s = open_chunk_of_strip(all, unit);
        ((GLOBAL statistic*)all.scratch)[unit] = fold_strip(s, s, c, shared);
    }
}
