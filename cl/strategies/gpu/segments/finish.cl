## The last launch for segments on a GPU: some lanes write the results of each fragment of a cut segment.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/gpu/parts/tile_results.cl"/>
<%include file="/strategies/parts/chunks.cl"/>

typedef char local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    if (ROW >= 2 * all.chunks * all.rows) return;
    const fragment p = open_fragment(all, ROW / all.rows);
    if (p.begin >= p.end) return;

    const index number = ROW % all.rows;
    const row_span row = open_row(between(all, p.begin, p.end), number, c);
    statistic whole = *slot_of(all, number, p, 0);
    if (!is_intact(all, p)) whole = nan_statistic();
    write_tiles(row, 0, tile_count(row.length), &whole);
}
