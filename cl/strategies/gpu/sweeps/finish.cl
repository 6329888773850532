## The last launch: each group reads one tile again, and writes its results. The tiles come in the opposite order, since
## the last ones may still be in the cache.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/gpu/parts/tile_results.cl"/>
<%include file="chunks.cl"/>

typedef char local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const unit own = unit_of(all, (uint)(GROUP_COUNT - 1 - GROUP_ID), all.tiles);
    const index row_number = row_in_block(all, own.block);
    if (row_number >= all.rows) return;
    const row_span row = open_row(all, row_number, c);

    tile t;
    load_tile(t.at, row, own.part);
    statistic merged[DEPTH];
    EACH_ROW(r) merged[r] = *stored_statistic(all, row_number + r, 0);
    const whole_rows whole = summarize_rows(row, merged);
    write_tile(&t, row, own.part, &whole);
}
