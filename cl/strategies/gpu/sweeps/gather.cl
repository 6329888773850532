## For GPUs, when a row is too long for the whole chip's registers, or has only a summary to write. A row is cut
## into `chunks` of `chunk_tiles` tiles. This first launch leaves each chunk's statistic in scratch memory.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/gpu/parts/merge_lanes.cl"/>
<%include file="/strategies/gpu/parts/tile_results.cl"/>
<%include file="/strategies/parts/pairwise.cl"/>

typedef merge_memory local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index block = GROUP_ID / all.chunks, chunk = GROUP_ID - block * all.chunks;
    const index row_number = row_in_block(all, block);
    const row_span row = open_row(all, row_number, c);
    const index first = chunk * all.chunk_tiles, tiles = fewer(all.chunk_tiles, tile_count(all.length) - first);

    statistic levels[DEPTH][PAIRWISE_LEVELS], total[DEPTH];
    for (index i = 0; i < tiles; i++) {
        tile t;
        load_tile(t.at, row, first + i);
        EACH_ROW(r) total[r] = fold_tile(&t, r, label_in_tile(row, first + i, r), row.c[r]);
        EACH_ROW(r) pairwise_push(levels[r], i, total[r], row.c[r]);
    }
    EACH_ROW(r) total[r] = pairwise_total(levels[r], tiles, row.c[r]);
    merge_lanes(total, total, row.c, shared);

    if (LANE == 0 && row_number < all.rows)
        EACH_ROW(r) ((GLOBAL statistic*)all.scratch)[(row_number + r) * all.chunks + chunk] = total[r];
}
