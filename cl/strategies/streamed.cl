## For GPUs, when a row is too long for registers: one sweep for the statistic, and one for the results.
<%include file="parts/lanes.cl"/>
<%include file="parts/tile.cl"/>
<%include file="parts/cascade.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const row_span row = open_row(all, ROW, &c);
    const index last = (all.length - 1) / (LANES * (PACKS ? PACKS * WIDTH : SINGLES));
    tile t;

    statistic levels[CASCADE_LEVELS];
    for (index number = 0; number <= last; number++) {
        load_tile(&t, row, number);
        cascade_push(levels, number, fold_tile(&t, c), c);
    }
    const statistic own = cascade_total(levels, last + 1, c);
    const statistic whole = merge_lanes(own, c, shared);
    const summary s = summarize(whole, whole.peak, c);

% if out.per_row:
    if (LANE == 0 && ROW < all.rows) store_single(row.start.out, s);
% else:
    // Backwards, because what was read last is the likeliest to be in the cache still.
    for (index number = last; number >= 0; number--) {
        load_tile(&t, row, number);
        find_terms(&t, whole.peak, c);
        store_tile(&t, row, number, s, c);
    }
% endif
}
