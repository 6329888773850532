## The launch after gather.cl: a row's lanes merge the statistics of its chunks, and leave the row's in place of the first.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/gpu/parts/merge_lanes.cl"/>
<%include file="/strategies/gpu/parts/tile_results.cl"/>
<%include file="/strategies/parts/pairwise.cl"/>
<%include file="chunks.cl"/>

typedef merge_memory local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index row_number = row_in_block(all, GROUP_ID);
    const row_span row = open_row(all, row_number, c);
    const bool exists = row_number < all.rows;

    statistic whole[DEPTH];
    EACH_ROW(r) whole[r] = merge_stored(stored_statistic(all, row_number + r, 0), LANE * chunk_step(all),
                                        exists ? all.chunks * chunk_step(all) : 0, LANES * chunk_step(all), row.c[r]);
    merge_lanes(whole, whole, row.c, shared);

    if (LANE > 0 || !exists) return;
    write_summaries(row, whole);
% if not out.per_row:
    EACH_ROW(r) *stored_statistic(all, row_number + r, 0) = whole[r];
% endif
}
