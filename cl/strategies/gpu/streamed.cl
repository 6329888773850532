## For GPUs, when a row is too long for registers: one sweep for the statistic, and one for the results.
<%include file="parts/lanes.cl"/>
<%include file="parts/merge_lanes.cl"/>
<%include file="parts/tile_statistic.cl"/>
<%include file="/strategies/parts/cascade.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const row_span row = open_row(all, ROW, &c);
    const index tiles = tile_count(all.length);

    statistic levels[CASCADE_LEVELS];
    for (index number = 0; number < tiles; number++) {
        tile t;
        load_tile(&t, row, number);
        cascade_push(levels, number, fold_tile(&t, c), c);
    }
    const statistic whole = merge_lanes(cascade_total(levels, tiles, c), c, shared);

    if (LANE == 0 && ROW < all.rows) write_summary(row, summarize(whole, 1, c));
% if not out.per_row:
    write_row(row, whole, c);
% endif
}
