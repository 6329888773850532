## For GPUs, when a row fits in the registers of its lanes: one read and one write.
<%include file="parts/lanes.cl"/>
<%include file="parts/tile.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const row_span row = open_row(all, ROW, &c);
    tile t;
    load_tile(&t, row, 0);
    const statistic own = fold_tile(&t, c);
    const summary s = summarize(merge_lanes(own, c, shared), own.peak, c);
% if out.per_row:
    if (LANE == 0 && ROW < all.rows) store_single(row.start.out, s);
% else:
    store_tile(&t, row, 0, s, c);
% endif
}
