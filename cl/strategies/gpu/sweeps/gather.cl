## For GPUs, when a row is too long for the whole chip's registers, or has only a summary to write. A row is cut
## into `chunks` of `chunk_tiles` tiles. This first launch leaves each chunk's statistic in scratch memory.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/gpu/parts/merge_lanes.cl"/>
<%include file="/strategies/gpu/parts/tile_results.cl"/>
<%include file="/strategies/parts/cascade.cl"/>

typedef merge_memory local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index band = GROUP_ID / all.chunks, chunk = GROUP_ID - band * all.chunks;
    const index row_number = row_in_band(all, band);
    const row_span row = open_row(all, row_number);
    const index first = chunk * all.chunk_tiles, tiles = fewer(all.chunk_tiles, tile_count(all.length) - first);

    statistic levels[DEPTH][CASCADE_LEVELS], total[DEPTH];
    for (index i = 0; i < tiles; i++) {
        tile t;
        load_tile(t.at, row, first + i, c);
        EACH_ROW(r) total[r] = fold_tile(&t, r, label_in_tile(row, first + i, r), c);
        EACH_ROW(r) cascade_push(levels[r], i, total[r], c);
    }
    EACH_ROW(r) total[r] = cascade_total(levels[r], tiles, c);
    merge_lanes(total, total, c, shared);

    if (LANE == 0 && row_number < all.rows)
        EACH_ROW(r) ((GLOBAL statistic*)all.scratch)[(row_number + r) * all.chunks + chunk] = total[r];
}
