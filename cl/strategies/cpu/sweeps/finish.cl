## The launch after gather.cl: merges the statistics of a row tile's chunks, and reads a chunk again for its results.
<%include file="/strategies/cpu/parts/row_tiles.cl"/>
<%include file="/strategies/parts/pairwise.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index units = row_tile_count(all) * all.chunks;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++) {
        const row_tile s = open_chunk_of_row_tile(all, unit);
        c = with_row_inputs(c, s);
        const index first = unit - unit % all.chunks;
        const statistic whole = merge_stored((GLOBAL const statistic*)all.scratch, first, first + all.chunks, 1, c);
        if (unit == first) write_summaries(s, whole, c);
        write_row_tile(s, whole, c, shared);
    }
}
