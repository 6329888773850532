## A group takes one chunk, of one or more rows, and each lane a stretch of it. The work is nearly the same
## wherever the segments start: a lane sweeps its stretch three times, for maxima, sums and results, and at each
## head of a segment leaves a note for the next sweep.
<%include file="/strategies/gpu/parts/lanes.cl"/>
<%include file="/strategies/parts/chunks.cl"/>
<%include file="notes_of_${'logarithms' if operation.statistic.is_abridged else 'sums'}.cl"/>
<%include file="transpose_buffers.cl"/>
<%include file="scan.cl"/>

#define HAS_BIT(bits, i) ((bits) & (1u << (i)))
#define LOWEST_BIT(bits) popcount(~(bits) & ((bits) - 1))

typedef struct {
    // A bit for each of a lane's values that starts a segment. Each sweep reads it anew, or the compiler
    // would keep every test of a bit in a register of its own.
    volatile uint heads[LANES];
    uint spoilt[LANES];  // A bit for each value that is to count as NaN.
    transpose_buffer buffers[ROWS_PER_GROUP][LANES];
    scan_memory scan;
} local_memory;

## A tiny group takes more for each lane, and fits any device all the same.
STATIC_ASSERT(local_memory_is_as_planned, sizeof(local_memory) <= ${max(geometry.group_size, 8) * planned.SEGMENT_BYTES_PER_LANE});

// Marks the columns of a bad segment. Where it runs backwards, one more is marked on either side, since the
// segments there have been cut short by the wrong heads.
FUNCTION void mark_spoilt(index from, index to, chunk k, LOCAL local_memory* shared)
{
    const index begin = more(from <= to ? from : to - 1, k.start) - k.start;
    const index end = fewer(from <= to ? to : from + 1, k.stop) - k.start;
    NO_UNROLL for (index at = begin; at < end; at = (at / VALUES + 1) * VALUES) {
        const int first = at % VALUES, count = (int)fewer(end - at, VALUES - first);
        ATOMIC_OR(&shared->spoilt[at / VALUES], ~0u >> (32 - count) << first);
    }
}

// The end of the row counts as a head, so that what lies beyond it stays apart. A barrier must follow.
FUNCTION void mark_heads(arrays all, chunk k, LOCAL local_memory* shared)
{
    if (LOCAL_ID < LANES) shared->heads[LOCAL_ID] = shared->spoilt[LOCAL_ID] = 0;
    BARRIER();
    for (index i = k.left.segment + 1 + LOCAL_ID; i <= k.right.segment; i += LANES * ROWS_PER_GROUP) {
        const u64 from = stored_offset(all, more(i - 1, 1)), to = stored_offset(all, fewer(i, all.offsets_count));
        const u64 at = to - k.start;  // A head at 0 would be a wrong one, and hide a NaN from the leading fragment.
        if (at - 1 < LANES * VALUES - 1) ATOMIC_OR(&shared->heads[at / VALUES], 1u << at % VALUES);
        if ((from > to) | (to > all.length) | (i == 1) | (i == SEGMENTS(all)))
            mark_spoilt(offset_at(all, i - 1), offset_at(all, i), k, shared);
    }
}

FUNCTION void spoil(element* at, uint spoilt)
{
    UNROLL for (int i = 0; i < VALUES; i++) {
% for name in (operand.name for operand in element_inputs):
        if (HAS_BIT(spoilt, i)) at[i].${name} = NAN;
% endfor
    }
}

// Returns the maximum of the values before the first head.
FUNCTION real sweep_for_maxima(const element* at, uint heads, LOCAL note* notes)
{
    real maximum = LOWEST;
    UNROLL for (int i = VALUES - 1; HAS_MAX && i >= 0; i--) {
        maximum = larger(maximum, max_candidate(at[i]));
        if (HAS_BIT(heads, i)) {
            notes[i].maximum = maximum;
            maximum = LOWEST;
        }
    }
    return maximum;
}

// Returns the statistic of the values from the last head on.
FUNCTION statistic sweep_for_sums(real* kept, const element* at, real maximum, uint heads, LOCAL note* notes, constants c)
{
    statistic run = empty_statistic(maximum), earlier_runs = run;
    UNROLL for (int i = 0; i < VALUES; i++) {
        if (i && i % RUN_LENGTH == 0) {
            earlier_runs = add(run, earlier_runs);
            run = empty_statistic(maximum);
        }
        if (HAS_BIT(heads, i)) {
            const statistic ended = i < RUN_LENGTH ? run : add(run, earlier_runs);
            if (HAS_MAX) maximum = notes[i].maximum;
            note_statistic(notes + i, ended);
            run = earlier_runs = empty_statistic(maximum);
        }
        const real term = term_of(at[i], maximum, c);
        run = fold(run, at[i], term, c);
        kept[i] = to_keep(at[i], term, maximum, c);
    }
    return VALUES <= RUN_LENGTH ? run : add(run, earlier_runs);
}

// A lane's way through the segments of its stretch, for the inputs that have a value for each.
typedef struct {
    arrays row;
    index start, segment, last;
} cursor;

// For the segment of the lane's value `i`. As a rule that is the next one, which saves a search.
FUNCTION constants with_segment_inputs(constants c, cursor* u, int i)
{
% for name in (operand.name for operand in row_inputs if operand.per_segment):
    const index column = u->start + i, next = fewer(u->segment + 1, u->last);
    u->segment = find_segment(u->row, column, u->segment, offset_at(u->row, next + 1) > column ? next : u->last);
    c.${name} = DECODE_${name}(*at_segment(u->row, u->segment).${name});
% endfor
    return c;
}

// `first` is the statistic of the segment that ends at the first head. Later heads end whole segments.
FUNCTION void summarize_notes(statistic first, real first_max, uint heads, LOCAL note* notes, cursor* u, constants c)
{
    c = with_segment_inputs(c, u, LOWEST_BIT(heads) - 1);
    notes[LOWEST_BIT(heads)].summarized = summary_for_lane(first, first_max, c);
    for (uint later = heads & (heads - 1); later; later &= later - 1) {
        LOCAL note* n = notes + LOWEST_BIT(later);
        c = with_segment_inputs(c, u, LOWEST_BIT(later) - 1);
        n->summarized = summary_of_whole(n, c);
    }
}

% if out.per_row:
// A segment that lies whole in a lane was summarized without its maximum, which each of its values has kept.
FUNCTION void add_kept_maxima(const real* kept, uint heads, LOCAL note* notes)
{
    const uint later = heads & (heads - 1);
    UNROLL for (int i = 1; i < VALUES; i++) {
        if (HAS_BIT(later, i)) notes[i].summarized += kept[i - 1];
    }
}

// Each whole segment's result is in the note at its end. The chunk's first note stands for the one past its last.
FUNCTION void store_summaries(LOCAL const transpose_buffer* buffers, arrays row, chunk k, constants c)
{
    const index first = more(k.left.segment + (k.whole_begin > k.start), 1);
    for (index segment = first + LANE; segment < fewer(k.right.segment, row.offsets_count); segment += LANES) {
        const index from = offset_at(row, segment), to = offset_at(row, segment + 1);
        const uint end = (uint)(to - k.start) % (LANES * VALUES);
        real found = buffers[end / VALUES].notes[end % VALUES].summarized;
        if (from < k.start || to <= from || to > k.stop) found = summarize(empty_or_nan(row, from, to), 1, c).out;
        *at_segment(row, segment).out = ENCODE_out(found);
    }
}

% else:
// Turns what was kept into results. `s` is the summary of the last segment.
FUNCTION void sweep_for_results(real* kept, const element* at, lane_summary s, uint heads, LOCAL note* notes, constants c)
{
    UNROLL for (int i = VALUES - 1; i >= 0; i--) {
        kept[i] = result_from_kept(at[i], kept[i], s, c);
        if (HAS_BIT(heads, i)) s = notes[i].summarized;
    }
}

% endif
FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const uint row_groups = (uint)((all.rows + ROWS_PER_GROUP - 1) / ROWS_PER_GROUP);
    const index number = (uint)GROUP_ID / row_groups;
    const index row_number = (GROUP_ID - number * row_groups) * ROWS_PER_GROUP + ROW_IN_GROUP;
    const bool exists = row_number < all.rows;
    const index start = number * LANES * VALUES;
    const arrays row = between(at_row(all, row_number), start, exists ? all.length : start);
    const arrays whole_row = at_row(all, exists ? row_number : 0);
    c = with_row_inputs(c, whole_row);
    LOCAL transpose_buffer* buffers = shared->buffers[ROW_IN_GROUP];
    LOCAL note* notes = buffers[LANE].notes;

    prefetch_stretch(row);  // The data is on its way while the offsets are read.
    const chunk k = open_chunk(all, number);
    mark_heads(all, k, shared);
    buffer_inputs(row, buffers);
    BARRIER();

    element at[VALUES];
    real kept[VALUES];
    take_inputs(at, buffers + LANE);
    if (shared->spoilt[LANE]) spoil(at, shared->spoilt[LANE]);
    const real first_max = sweep_for_maxima(at, shared->heads[LANE], notes);
    statistic last = sweep_for_sums(kept, at, first_max, shared->heads[LANE], notes, c);
    const real last_max = last.maximum;

    // The first and last segments may go on in other lanes, and from the outer lanes in other chunks.
    const uint heads = shared->heads[LANE];
    statistic first = heads ? noted_statistic(notes + LOWEST_BIT(heads), first_max) : last;
    join_lanes(&first, &last, heads != 0, c, &shared->scan);
    if (exists && all.chunks > 1) {
        if (LANE == 0) *slot(all, row_number, number, LEADING) = first;
        if (LANE == LANES - 1) *slot(all, row_number, number, TRAILING) = last;
    }

    cursor u = {whole_row, start + LANE * VALUES, k.left.segment, fewer(k.right.segment, all.offsets_count)};
    if (heads) summarize_notes(first, first_max, heads, notes, &u, c);
    const lane_summary of_last = summary_for_lane(last, last_max, with_segment_inputs(c, &u, VALUES - 1));
% if out.per_row:
    add_kept_maxima(kept, shared->heads[LANE], notes);
    if (LANE == LANES - 1) buffers[0].notes[0].summarized = of_last;
    BARRIER();
    if (exists) store_summaries(buffers, whole_row, k, c);
% else:
    sweep_for_results(kept, at, of_last, shared->heads[LANE], notes, c);
    UNROLL for (int i = 0; i < VALUES; i++) buffers[LANE].results[i] = kept[i];
    GLOBAL_BARRIER();  // In place, a lane overwrites what another has read.
    if (exists) store_results(buffers, row, (uint)(k.whole_begin - start), (uint)(k.whole_end - start));
% endif
}
