## Joins up the segments that run from one lane's stretch into the next.

// More merges a round save barriers, and add rounding errors that a 16-bit result cannot show.
#define RADIX ${12 if rounds_to_16_bits else 4}

// A segment from its head to the end of some lane.
typedef struct {
    statistic so_far;
    int origin;  // 0 if its head is in no lane, else 1 + that lane. Negative while that is unknown.
} link;

typedef struct {
    link links[2][LANES][ROWS_PER_GROUP];
    statistic totals[LANES + 1][ROWS_PER_GROUP];  // By origin.
} scan_memory;

// Takes the statistics of this lane's values before its first head, and from its last head on. Makes them
// those of the segments, as far as they lie in this chunk.
FUNCTION void join_lanes(statistic* first, statistic* last, bool has_head, constants c, LOCAL scan_memory* shared)
{
    const int lane = LANE, row = ROW_IN_GROUP;
    link own;
    own.so_far = *last;
    own.origin = has_head ? lane + 1 : lane ? -1 : 0;

    // Each round multiplies a link's reach by RADIX. The two buffers take turns, which saves a barrier.
    int turn = 0;
    UNROLL for (int reach = 1; reach < LANES; reach *= RADIX) {
        shared->links[turn][lane][row] = own;
        BARRIER();
        NO_UNROLL for (int back = reach; own.origin < 0 && back < reach * RADIX; back += reach) {
            const link earlier = shared->links[turn][lane - back][row];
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
