## Writes the pieces of cut segments. A CPU has so few that each can merge its segment's statistics itself.
<%include file="/strategies/cpu/parts/strips.cl"/>
<%include file="/strategies/parts/chunks.cl"/>
<%include file="/strategies/cpu/parts/blocks.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index pieces = 2 * all.chunks, units = strip_count(all) * pieces;
    for (index unit = SHARE_BEGIN(units); unit < SHARE_END(units); unit++) {
        const index row = unit / pieces;
        const piece p = open_piece(all, unit % pieces);
        if (p.begin >= p.end) continue;
        const statistic whole = is_intact(all, p) ? merge_pieces(all, row, p, 0, p.count, 1, c) : nan_statistic();
        write_strip(open_strip(between(all, p.begin, p.end), row), whole, c, shared);
    }
}
