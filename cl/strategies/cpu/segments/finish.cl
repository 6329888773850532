## Writes the fragments of cut segments. A CPU has so few that each can merge its segment's statistics itself.
<%include file="/strategies/cpu/parts/row_tiles.cl"/>
<%include file="/strategies/parts/chunks.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index fragments = 2 * all.chunks, units = row_tile_count(all) * fragments;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++) {
        const index row = unit / fragments;
        const fragment p = open_fragment(all, unit % fragments);
        if (p.begin >= p.end${" || !p.is_last || !is_listed(all, p.through.segment)" * out.per_row}) continue;
        const row_tile s = open_row_tile(at_segment(between(all, p.begin, p.end), p.through.segment), row);
        c = with_row_inputs(c, s);
        const statistic whole = is_intact(all, p) ? merge_fragments(all, row, p, 0, p.count, 1, c) : nan_statistic();
        write_summaries(s, whole, c);
        write_row_tile(s, whole, c, shared);
    }
}
