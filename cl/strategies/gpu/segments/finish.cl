## The last launch for segments on a GPU: some lanes write the results of each piece of a cut segment.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/gpu/parts/tile_statistic.cl"/>
<%include file="/strategies/parts/chunks.cl"/>

typedef char local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    if (ROW >= 2 * all.chunks * all.rows) return;
    const piece p = open_piece(all, ROW / all.rows);
    if (p.begin >= p.end) return;

    const index number = ROW % all.rows;
    const row_span row = open_row(between(all, p.begin, p.end), number, &c);
    write_row(row, *slot_of(all, number, p, 0), c);
}
