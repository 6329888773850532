## Finds the token at which a row's first tokens add up to a goal: a count, or a weight.
##
## A pass over a span of ranks lists its tokens in local memory, where a few are soon sorted. In case they are too many,
## it also adds them up in bins, and the bin that reaches the goal is the next pass's span.
<%namespace name="each" file="loops.cl"/>\
typedef enum { BY_COUNT, BY_WEIGHT } measure;

// In fixed point, with as many bits as leave room for the row's sum.
FUNCTION scalar fixed_weight(const row* r, scalar weight)
{
    return weight * (scalar)((u64)1 << (30 + clz((int)r->a.length)));
}

FUNCTION u64 amount_of(const row* r, rank token, measure by)
{
    return by == BY_COUNT ? 1 : (u64)fixed_weight(r, token_weight(r, token));
}

// A few tokens each count those before them, which takes two barriers where the network takes dozens.
FUNCTION void sort_list(LOCAL local_memory* shared, uint count)
{
    if (count <= FEW) {
        for (int i = LANE; i < count; i += LANES) shared->unsorted[i] = shared->list[i];
        SYNC();
        for (int i = LANE; i < count; i += LANES) {
            const rank token = shared->unsorted[i];
            index place = 0;
            ${"" if target.cpu else "UNROLL_BY_4 "}for (int j = 0; j < count; j++) place += before(shared->unsorted[j], token);
            shared->list[place] = token;
        }
        SYNC();
        return;
    }
    <%each:sorting_network count="count" barrier="SYNC">
        const rank a = shared->list[upper], b = shared->list[lower];
        shared->list[upper] = earlier(a, b);
        shared->list[lower] = later(a, b);
    </%each:sorting_network>
}

// The first of `count` bins that reaches the goal, or else `count`. The goal loses what the bins before it hold.
FUNCTION int bin_reaching(u64* goal, int count, LOCAL local_memory* shared)
{
    for (int run = LANE; run < count / RUN; run += LANES) {
        u64 sum = 0;
        // Each lane starts in another bank.
        UNROLL_BY_4 for (int i = 0; i < RUN; i++) sum += shared->bins[run * RUN + (i + LANE) % RUN];
        shared->runs[run] = sum;
    }
    SYNC();
    int bin = 0;
    for (; bin + RUN <= count && shared->runs[bin / RUN] < *goal; bin += RUN) *goal -= shared->runs[bin / RUN];
    for (; bin < count && shared->bins[bin] < *goal; bin++) *goal -= shared->bins[bin];
    SYNC();
    return bin;
}

// Its bins divide its keys, or its columns once it has only one key.
typedef struct {
    rank first, last;
} span;

FUNCTION bool is_tied(span s)
{
    return key_in(s.first) == key_in(s.last);
}

FUNCTION u64 depth_in(span s, rank token)
{
    return is_tied(s) ? (u64)(column_in(token) - column_in(s.first)) : (u64)key_in(s.first) - (u64)key_in(token);
}

FUNCTION int bin_shift(const row* r, span s)
{
    const u64 deepest = depth_in(s, rank_of(key_in(s.last), (int)fewer(column_in(s.last), r->a.length)));
    int shift = 0;
    while (deepest >> shift >= CAPACITY) shift++;
    return shift;
}

FUNCTION span bin_of(span s, int bin, int shift)
{
    const u64 top = (u64)bin << shift, width = ((u64)1 << shift) - 1, room = depth_in(s, s.last) - top;
    const u64 bottom = top + (width < room ? width : room);
    span part;
    if (is_tied(s)) {
        part.first = rank_of(key_in(s.first), column_in(s.first) + (int)top);
        part.last = rank_of(key_in(s.first), column_in(s.first) + (int)bottom);
    } else {
        part.first = rank_of((key)((u64)key_in(s.first) - top), 0);
        part.last = earlier(rank_of((key)((u64)key_in(s.first) - bottom), LAST_COLUMN), s.last);
    }
    return part;
}

// One pass. It gives a number above CAPACITY if the list is too short, and `lowest` gets this lane's lowest key.
FUNCTION uint tally(const row* r, span s, measure by, int shift, key* lowest)
{
    LOCAL local_memory* shared = r->shared;
    if (LANE == 0) shared->count = 0;
    const bool may_overflow = ${"r->a.length > CAPACITY" if geometry.may_overflow else "false"};
    for (int bin = LANE; may_overflow && bin < CAPACITY; bin += LANES) shared->bins[bin] = 0;
    SYNC();

    uint slot = 0, bin = 0;
    u64 amount = 0;  // For that bin. Equal logits would otherwise queue up for it one by one.
    <%each:tokens first="s.first" last="s.last">
        if (slot < CAPACITY && (slot = next_slot(shared)) < CAPACITY) shared->list[slot] = token;
        if (may_overflow) {
            const uint own = (uint)(depth_in(s, token) >> shift);
            if (own != bin && amount) {
                add_to_bin(shared->bins + bin, amount);
                amount = 0;
            }
            bin = own;
            amount += amount_of(r, token, by);
            *lowest = min(*lowest, key_in(token));
        }
    </%each:tokens>
    if (amount) add_to_bin(shared->bins + bin, amount);
    SYNC();
    const uint count = shared->count;
    SYNC();
    return count;
}

// The first token that reaches the goal with those before it, or `last` if none until there does.
FUNCTION rank cut_at(row* r, u64 goal, measure by, rank last)
{
    LOCAL local_memory* shared = r->shared;
    span s = {earliest_under(r->maximum, 0), last};
    int count = r->listed;
    for (int pass = 0; !r->listed; pass++) {
        const int shift = bin_shift(r, s);
        key lowest = NAN_KEY;
        count = tally(r, s, by, shift, &lowest);
% if geometry.may_overflow:
        if (count > CAPACITY) {
            const int bin = bin_reaching(&goal, CAPACITY, shared);
            if (bin == CAPACITY) return last;
            s = bin_of(s, bin, shift);
            // Without this, a row of equal logits would take a pass for every ten bits of their key.
            s.last = earlier(s.last, rank_of(-key_in(group_first(rank_of(-lowest, 0), shared)), LAST_COLUMN));
            continue;
        }
% endif
        sort_list(shared, count);
        if (pass == 0) r->listed = count;
        break;
    }

    int place = goal <= count ? (int)goal - 1 : count;
    if (by == BY_WEIGHT) {
        for (int i = LANE; i < count; i += LANES) shared->bins[i] = amount_of(r, shared->list[i], by);
        SYNC();
        place = bin_reaching(&goal, count, shared);
    }
    if (place < count) last = earlier(last, shared->list[place]);
    return last;
}
