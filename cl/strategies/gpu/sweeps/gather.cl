## For GPUs, when a row is too long for the whole chip's registers, or has only a summary to write. A row is cut
## into `chunks` of `chunk_tiles` tiles. This first launch leaves each chunk's statistic in scratch memory.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/gpu/parts/merge_lanes.cl"/>
<%include file="/strategies/gpu/parts/tile_results.cl"/>
<%include file="/strategies/parts/pairwise.cl"/>
<%include file="chunks.cl"/>

#define TILES_PER_RUN 8

typedef merge_memory local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const unit own = unit_of(all, (uint)GROUP_ID, all.chunks);
    const index row_number = row_in_block(all, own.block);
    const row_span row = open_row(all, row_number, c);
    const index first = own.part * all.chunk_tiles, tiles = fewer(all.chunk_tiles, tile_count(all.length) - first);

    // The levels lie in memory, so runs of tiles are first merged in registers. Most chunks are one run.
    statistic levels[DEPTH][PAIRWISE_LEVELS], total[DEPTH];
    EACH_ROW(r) total[r] = empty_statistic(lowest_peak());
    for (index i = 0; i < tiles; i++) {
        if (i > 0 && i % TILES_PER_RUN == 0) EACH_ROW(r) {
            pairwise_push(levels[r], i / TILES_PER_RUN - 1, total[r], row.c[r]);
            total[r] = empty_statistic(lowest_peak());
        }
        tile t;
        load_tile(t.at, row, first + i);
        EACH_ROW(r) total[r] = gather_tile(total[r], &t, r, label_in_tile(row, first + i, r), row.c[r]);
    }
    if (tiles > TILES_PER_RUN)
        EACH_ROW(r) total[r] = merge(pairwise_total(levels[r], (tiles - 1) / TILES_PER_RUN, row.c[r]), total[r], row.c[r]);
    merge_lanes(total, total, row.c, shared);

    if (LANE == 0 && row_number < all.rows) EACH_ROW(r) *stored_statistic(all, row_number + r, own.part) = total[r];
}
