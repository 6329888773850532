## The launch after gather.cl: a group merges the statistics of a row's chunks, and reads one chunk again for its
## results. The chunks come in the opposite order, since the last ones may still be in the cache.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/gpu/parts/merge_lanes.cl"/>
<%include file="/strategies/gpu/parts/tile_results.cl"/>
<%include file="/strategies/parts/cascade.cl"/>

typedef merge_memory local_memory;

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index unit = GROUP_COUNT - 1 - GROUP_ID, groups_per_band = ${1 if out.per_row else "all.chunks"};
    const index band = unit / groups_per_band, chunk = unit - band * groups_per_band;
    const index row_number = row_in_band(all, band);
    const row_span row = open_row(all, row_number);
    const bool exists = row_number < all.rows;

    statistic whole[DEPTH];
    EACH_ROW(r) {
        GLOBAL const statistic* of_chunks = (GLOBAL const statistic*)all.scratch + (row_number + r) * all.chunks;
        whole[r] = merge_stored(of_chunks, LANE, exists ? all.chunks : 0, LANES, c);
    }
    merge_lanes(whole, whole, c, shared);

    if (LANE == 0 && chunk == 0 && exists) write_summaries(row, whole, c);
% if not out.per_row:
    const index first = chunk * all.chunk_tiles;
    write_tiles(row, first, fewer(first + all.chunk_tiles, tile_count(all.length)), whole, c);
% endif
}
