## The launch after gather.cl: a group merges the statistics of a row's chunks, and reads one chunk again for its
## results. The chunks come in the opposite order, since the last ones may still be in the cache.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/gpu/parts/merge_lanes.cl"/>
<%include file="/strategies/gpu/parts/tile_results.cl"/>
<%include file="/strategies/parts/pairwise.cl"/>

typedef merge_memory local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index unit = GROUP_COUNT - 1 - GROUP_ID, groups_per_block = ${1 if out.per_row else "all.chunks"};
    const index block = unit / groups_per_block, chunk = unit - block * groups_per_block;
    const index row_number = row_in_block(all, block);
    const row_span row = open_row(all, row_number, c);
    const bool exists = row_number < all.rows;

    statistic whole[DEPTH];
    EACH_ROW(r) {
        GLOBAL const statistic* of_chunks = (GLOBAL const statistic*)all.scratch + (row_number + r) * all.chunks;
        whole[r] = merge_stored(of_chunks, LANE, exists ? all.chunks : 0, LANES, row.c[r]);
    }
    merge_lanes(whole, whole, row.c, shared);

    if (LANE == 0 && chunk == 0 && exists) write_summaries(row, whole);
% if not out.per_row:
    const index first = chunk * all.chunk_tiles;
    write_tiles(row, first, fewer(first + all.chunk_tiles, tile_count(all.length)), whole);
% endif
}
