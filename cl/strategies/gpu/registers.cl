## For GPUs, when a row fits in the registers of its lanes: one read and one write.
<%include file="parts/lanes.cl"/>
<%include file="parts/merge_lanes.cl"/>
<%include file="parts/tile_statistic.cl"/>

% if geometry.rows_ahead:
// A row that fills a compute unit's registers leaves no other group there to load while this one
// computes. So the row that will run next in its place is fetched into the cache meanwhile.
FUNCTION void prefetch_row(arrays all, index number)
{
    if (number >= all.rows) return;
    const arrays row = at_row(all, number);
% for operand in element_inputs:
<% per_line = 128 // operand.dtype.itemsize %>\
    UNROLL for (int i = 0; i * ${per_line} < VALUES; i++) {
        const int column = (i * LANES + LANE) * ${per_line};
        if (column < all.length) PREFETCH(row.${operand.name} + column, 0);
    }
% endfor
}

% endif
FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const row_span row = open_row(all, ROW, &c);
    tile t;
    load_tile(&t, row, 0);
    const statistic own = fold_tile(&t, c);
% if geometry.rows_ahead:
    UNROLL for (int i = 0; i < SUM_COUNT; i++) COMPUTE_BY_NOW_${scalar}(own.sums[i]);
    prefetch_row(all, ROW + ${geometry.rows_ahead});
% endif
    const statistic whole = merge_lanes(own, c, shared);
    const summary s = summarize(whole, term_scale_for(own.peak, whole, c), c);
% if not out.per_row:
    write_tile(&t, row, 0, s, c);
% endif
    if (LANE == 0 && ROW < all.rows) write_summary(row, s);
}
