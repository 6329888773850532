## For GPUs, when a row is too long for one group: still one read and one write. Each group holds one of the
## row's `chunks` in local memory, posts its statistic, and waits for those of the others.
##
## No device promises that the others are running. So a group waits only so long, and then works out what is
## missing by itself, which gives the same bits. In place, it may then read a chunk that its owner is
## overwriting; but an owner writes only after it has posted, and only the first partial posted counts.
<%include file="parts/lanes.cl"/>
<%include file="parts/merge_lanes.cl"/>
<%include file="parts/tile_results.cl"/>
<%include file="parts/posted_partials.cl"/>
<%include file="parts/held_${'shares' if geometry.holds_shares else 'tiles'}.cl"/>
% if geometry.groups_ahead:
<%include file="parts/prefetch.cl"/>
% endif

#define PATIENCE 64  // Looks for a posted partial, of about a microsecond each.
#define NONE LANES   // A row has no more chunks than lanes.

typedef struct {
    merge_memory merging;
    int lowest;
    held_tile held[HELD_TILES];
} local_memory;

// The whole group must call it.
FUNCTION int lowest_in_group(int candidate, LOCAL local_memory* shared)
{
    if (LOCAL_ID == 0) shared->lowest = NONE;
    BARRIER();
    if (candidate != NONE) ATOMIC_MIN(&shared->lowest, candidate);
    BARRIER();
    const int lowest = shared->lowest;
    BARRIER();
    return lowest;
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const uint chunks = (uint)all.chunks, block = (uint)GROUP_ID / chunks;
    const int own = (uint)GROUP_ID - block * chunks;
    const index row_number = row_in_block(all, block);
    const row_span row = open_row(all, row_number, c);
% if geometry.groups_ahead:
    const uint later = own + ${geometry.groups_ahead};
    prefetch_chunk(all, row_number + later / chunks, later % chunks, HELD_TILES);
% endif

    // Lane n is to have the statistics of chunk n.
    statistic of_chunk[DEPTH], merged[DEPTH];
    EACH_ROW(r) of_chunk[r] = empty_statistic(lowest_peak());
    bool has_them = LANE >= chunks || row_number >= all.rows;

    tile t;
    int tiles;
    for (int number = own, looks = PATIENCE;; looks = 1) {
        tiles = min((int)tile_count(all.length) - number * HELD_TILES, HELD_TILES);
        hold_tiles(shared->held, row, number * HELD_TILES, tiles);
        EACH_ROW(r) merged[r] = empty_statistic(lowest_peak());
        NO_UNROLL for (int i = 0; i < tiles; i++) {
            take_tile(t.at, shared->held + i, row, number * HELD_TILES + i);
            EACH_ROW(r) merged[r] = gather_tile(merged[r], &t, r, label_in_tile(row, number * HELD_TILES + i, r), row.c[r]);
        }
        merge_lanes(merged, merged, row.c, &shared->merging);

        if (LANE == number && !has_them) {
            EACH_ROW(r) of_chunk[r] = post(partial_slot(all, row_number + r, LANE), merged[r]);
            has_them = true;
        }
        for (; looks && !has_them; looks--) {
            has_them = true;
            EACH_ROW(r) has_them &= receive(partial_slot(all, row_number + r, LANE), of_chunk + r);
        }

        const int missing = lowest_in_group(has_them ? NONE : LANE, shared);
        if (missing == NONE && number == own) break;
        number = missing == NONE ? own : missing;
    }

    merge_lanes(merged, of_chunk, row.c, &shared->merging);
    const whole_rows whole = summarize_rows(row, merged);
    NO_UNROLL for (int i = 0; i < tiles; i++) {
        take_tile(t.at, shared->held + i, row, own * HELD_TILES + i);
        write_tile(&t, row, own * HELD_TILES + i, &whole);
    }
    if (LANE == 0 && own == 0 && row_number < all.rows) write_summaries(row, merged);
}
