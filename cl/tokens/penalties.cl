## A group takes a window of a row's columns, and counts in local memory how often its history names each. Only those
## counts are ever cleared or read, so a call in place costs nothing for the other columns.
<%include file="parts/logits.cl"/>
#define WINDOW ${geometry.capacity}

typedef struct {
    uint counts[WINDOW];
    uint is_bad;
} local_memory;

## The `count` of each `column` in the history that lies in the window.
<%def name="each_seen()">\
    for (index i = LANE; i < a.tokens_count; i += LANES) {
        const index column = (index)a.tokens[i * a.tokens_stride];
        if (column < begin || column >= end) continue;
        LOCAL uint* count = shared->counts + (column - begin);
        ${caller.body()}
    }
</%def>\
FUNCTION uint taken_from(LOCAL uint* count)
{
% if target.cpu:
    const uint taken = *count;
    *count = 0;
    return taken;
% else:
    return ATOMIC_SWAP(count, 0u);
% endif
}

FUNCTION void penalize_window(arrays a, constants c, index begin, LOCAL local_memory* shared)
{
    const index end = fewer(begin + WINDOW, a.length);
    const scalar repetition = OPTION_repetition(a, c), frequency = OPTION_frequency(a, c), presence = OPTION_presence(a, c);

    if (LANE == 0) shared->is_bad = !(repetition > 0 && repetition < INFINITY && fabs(frequency) < INFINITY && fabs(presence) < INFINITY);
    <%self:each_seen>taken_from(count);</%self:each_seen>
    SYNC();
    <%self:each_seen>${"++*count" if target.cpu else "ATOMIC_ADD(count, 1u)"};</%self:each_seen>
    for (index i = LANE; i < a.tokens_count; i += LANES)
        if (a.tokens[i * a.tokens_stride] >= a.length) ATOMIC_OR(&shared->is_bad, 1u);
    SYNC();

    const bool is_bad = shared->is_bad, in_place = (GLOBAL const void*)a.x == (GLOBAL const void*)a.out;
    for (int block = (int)(begin / BLOCK) + TEAM; (is_bad || !in_place) && (index)block * BLOCK < end; block += TEAMS) {
        real x[STEPS];
        load_block(x, a, c, block);
        if (is_bad) EACH_STEP(i) x[i] = NAN;
        store_block(a, block, x);
    }
    GLOBAL_SYNC();

    // Of the lanes that have one token, the first takes its count, and the others find 0.
    <%self:each_seen>
        const uint times = taken_from(count);
        if (is_bad || !times) continue;
        const scalar x = logit_at(a, c, (int)column), scaled = x < 0 ? x * repetition : x / repetition;
        WRITE_out(a.out + out_column(a, column), scaled - (frequency * times + presence));
    </%self:each_seen>
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index windows = (all.length + WINDOW - 1) / WINDOW;
    EACH_UNIT(unit, all.rows * windows) {
        penalize_window(at_row(all, unit / windows), c, unit % windows * WINDOW, shared);
    }
}
