## The launch after gather.cl: merges the statistics of a strip's chunks, and reads a chunk again for its results.
<%include file="/strategies/cpu/parts/strips.cl"/>
<%include file="/strategies/parts/cascade.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index units = strip_count(all) * all.chunks;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++) {
        const strip s = open_chunk_of_strip(all, unit);
        const index first = unit - unit % all.chunks;
        const statistic whole = merge_stored((GLOBAL const statistic*)all.scratch, first, first + all.chunks, 1, c);
        if (unit == first) write_summaries(s, whole, c);
        write_strip(s, whole, with_row_inputs(c, s), shared);
    }
}
