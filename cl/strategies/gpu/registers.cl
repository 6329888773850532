## For GPUs, when a row fits in the registers of a group: one read and one write.
<%include file="parts/lanes.cl"/>
<%include file="parts/merge_lanes.cl"/>
<%include file="parts/tile_results.cl"/>
% if geometry.groups_ahead:
<%include file="parts/prefetch.cl"/>
% endif

typedef merge_memory local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index row_number = row_in_block(all, GROUP_ID);
    const row_span row = open_row(all, row_number, c);
    tile t;
    load_tile(t.at, row, 0);
    statistic own[DEPTH], whole[DEPTH];
    EACH_ROW(r) own[r] = fold_tile(&t, r, label_in_tile(row, 0, r), lowest_peak(), row.c[r]);
% if geometry.groups_ahead:
    UNROLL for (int i = 0; i < SUM_COUNT; i++) COMPUTE_BY_NOW_${scalar}(own[0].sums[i]);
    prefetch_chunk(all, row_number + ${geometry.groups_ahead}, 0, 1);
% endif
    merge_lanes(whole, own, row.c, shared);
% if not out.per_row:
    real results[VALUES];
    EACH_ROW(r) {
        const summary s = summarize(whole[r], LANES > 1 ? term_scale_for(own[r].maximum, whole[r], row.c[r]) : 1, row.c[r]);
        make_results(results, &t, r, label_in_tile(row, 0, r), s, row.c[r]);
    }
    store_tile(results, row, 0);
% endif
    if (LANE == 0 && row_number < all.rows) write_summaries(row, whole);
}
