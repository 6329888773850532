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
        if (p.begin >= p.end) continue;
        c = with_row_inputs(c, open_row_tile(all, row));
        const statistic whole = is_intact(all, p) ? merge_fragments(all, row, p, 0, p.count, 1, c) : nan_statistic();
        write_row_tile(open_row_tile(between(all, p.begin, p.end), row), whole, c, shared);
    }
}
