## A group takes one chunk, of one or more rows, and each lane a stretch of it. The work is the same wherever
## the segments start: a lane folds its stretch in order, starting afresh at each head of a segment, and a
## scan joins up the segments that run from one lane into the next.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/gpu/parts/stretch.cl"/>
<%include file="/strategies/parts/chunks.cl"/>

#define HAS_BIT(bits, i) ((bits) & (1u << (i)))
#define BITS_BELOW_LOWEST(bits) (~(bits) & ((bits) - 1))

// A segment from its head to the end of some lane.
typedef struct {
    statistic so_far;
    int origin;  // 0 if its head is in no lane, else 1 + that lane. Negative while that is unknown.
} link;

typedef struct {
    // A bit for each of a lane's values that starts a segment. Each loop reads it anew, or the compiler
    // would keep every test of a bit in a register of its own.
    volatile uint heads[LANES];
    link links[2][LANES][ROWS_PER_GROUP];
    statistic totals[LANES + 1][ROWS_PER_GROUP];  // By origin.
} local_memory;

// The end of the row counts as a head, so that what lies beyond it stays apart.
FUNCTION void mark_heads(arrays all, chunk k, LOCAL local_memory* shared)
{
    if (LOCAL_ID < LANES) shared->heads[LOCAL_ID] = 0;
    BARRIER();
    for (index i = k.left.segment + 1 + LOCAL_ID; i <= k.right.segment; i += LANES * ROWS_PER_GROUP) {
        const u64 at = (u64)offset_at(all, i) - k.start;
        if (at < LANES * VALUES) ATOMIC_OR(&shared->heads[at / VALUES], 1u << at % VALUES);
    }
    BARRIER();
}

// The peak of each value's segment, as far as that lies in this lane.
FUNCTION void find_peaks(real* peaks, const element* at, LOCAL local_memory* shared)
{
    uint heads = shared->heads[LANE];
    real peak = LOWEST;
    UNROLL for (int i = 0; i < VALUES; i++)
        peaks[i] = peak = larger(HAS_BIT(heads, i) ? LOWEST : peak, peak_candidate(at[i]));

    heads = shared->heads[LANE];
    UNROLL for (int i = VALUES - 1; i > 0; i--)
        if (!HAS_BIT(heads, i)) peaks[i - 1] = peaks[i];
}

// Takes the statistics of this lane's values before its first head, and from its last head on. Makes them
// those of the segments, as far as they lie in this chunk.
FUNCTION void join_lanes(statistic* first, statistic* last, bool has_head, constants c, LOCAL local_memory* shared)
{
    const int lane = LANE, row = ROW_IN_GROUP;
    link own;
    own.so_far = *last;
    own.origin = has_head ? lane + 1 : lane ? -1 : 0;

    // Each round doubles a link's reach. The two buffers take turns, which saves a barrier.
    int turn = 0;
    UNROLL for (int reach = 1; reach < LANES; reach *= 2) {
        shared->links[turn][lane][row] = own;
        BARRIER();
        if (own.origin < 0) {
            const link earlier = shared->links[turn][lane - reach][row];
            own.so_far = merge(earlier.so_far, own.so_far, c);
            own.origin = earlier.origin;
        }
        turn ^= 1;
    }
    shared->links[turn][lane][row] = own;
    BARRIER();

    // The lane in which a segment ends tells all the others, so that they agree to the last bit.
    link before;
    before.so_far = empty_statistic(LOWEST);
    before.origin = 0;
    if (lane) before = shared->links[turn][lane - 1][row];
    if (has_head) shared->totals[before.origin][row] = merge(before.so_far, *first, c);
    if (lane == LANES - 1) shared->totals[own.origin][row] = own.so_far;
    BARRIER();
    *first = shared->totals[before.origin][row];
    *last = shared->totals[own.origin][row];
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const uint row_groups = (uint)((all.rows + ROWS_PER_GROUP - 1) / ROWS_PER_GROUP);
    const index number = (uint)GROUP_ID / row_groups;
    const index row_number = (GROUP_ID - number * row_groups) * ROWS_PER_GROUP + ROW_IN_GROUP;
    const bool exists = row_number < all.rows;
    const index column = (number * LANES + LANE) * VALUES;
    const int count = exists ? (int)fewer(all.length - column, VALUES) : 0;
    const arrays row = between(at_row(all, row_number), column, all.length);

    if (count > 0) prefetch_stretch(row);
    const chunk k = open_chunk(all, number);
    mark_heads(all, k, shared);
    element at[VALUES];
    load_stretch(at, row, count);

    // Where a segment ends, its summary so far is its whole one, unless it started in another lane.
    real peaks[VALUES], terms[VALUES];
    summary so_far[VALUES];
    find_peaks(peaks, at, shared);
    uint heads = shared->heads[LANE];
    statistic first = empty_statistic(LOWEST), last = first;
    UNROLL for (int i = 0; i < VALUES; i++) {
        if (HAS_BIT(heads, i)) last = empty_statistic(LOWEST);
        last.peak = peaks[i];
        terms[i] = term_of(at[i], peaks[i], c);
        last = fold(last, at[i], terms[i]);
        so_far[i] = summarize(last, 1, c);
        if (HAS_BIT(BITS_BELOW_LOWEST(heads), i)) first = last;
    }
    first.peak = HAS_BIT(heads, 0) ? LOWEST : peaks[0];

    join_lanes(&first, &last, heads != 0, c, shared);
    if (exists && all.chunks > 1) {
        if (LANE == 0) *slot(all, row_number, number, LEADING) = first;
        if (LANE == LANES - 1) *slot(all, row_number, number, TRAILING) = last;
    }

    const summary of_first = summarize(first, term_scale_for(peaks[0], first, c), c);
    summary s = summarize(last, term_scale_for(peaks[VALUES - 1], last, c), c);
    real results[VALUES];
    heads = shared->heads[LANE];
    UNROLL for (int i = VALUES - 1; i >= 0; i--) {
        results[i] = result(at[i], terms[i], HAS_BIT(BITS_BELOW_LOWEST(heads), i) ? of_first : s, c);
        if (i && HAS_BIT(heads, i)) s = so_far[i - 1];
    }
    if (exists) store_stretch(results, row, (int)(k.whole_begin - column), (int)(k.whole_end - column));
}
