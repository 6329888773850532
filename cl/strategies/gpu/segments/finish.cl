## The last launch for segments on a GPU: some lanes write the results of each fragment of a cut segment.
<%include file="/strategies/gpu/parts/lanes.cl"/>
% if not out.per_row:
<%include file="/strategies/gpu/parts/tile_results.cl"/>
% endif
<%include file="/strategies/parts/chunks.cl"/>

typedef char local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    if (ROW >= 2 * all.chunks * all.rows) return;
    const fragment p = open_fragment(all, ROW / all.rows);
    if (p.begin >= p.end) return;

    const index number = ROW % all.rows;
    const arrays own = at_segment(between(all, p.begin, p.end), p.through.segment);
    statistic whole = *slot_of(all, number, p, 0);
    if (!is_intact(all, p)) whole = nan_statistic();
% if out.per_row:
    const arrays row = at_row(own, number);
    if (p.is_last && is_listed(all, p.through.segment)) *row.out = ENCODE_out(summarize(whole, 1, with_row_inputs(c, row)).out);
% else:
    const row_span row = open_row(own, number, c);
    write_tiles(row, 0, tile_count(row.length), &whole);
% endif
}
