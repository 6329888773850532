## A row as its group sees it, and the weights of its tokens against its maximum.
<%namespace name="each" file="loops.cl"/>\
typedef struct {
    arrays a;
    constants c;
    summaries blocks;
    LOCAL local_memory* shared;
    scalar maximum;  // It is +inf where the row holds a NaN, and -inf where nothing is left.
    int top_block;   // The first that has the maximum.
    int listed;      // So many of the first in rank are in local memory, in order.
} row;

#define OPTION(name) OPTION_##name(r->a, r->c)
#define NO_COLUMN (-1)

FUNCTION int lowest_bit(uint bits)
{
    return popcount(~bits & (bits - 1));
}

FUNCTION rank rank_at(const row* r, int column)
{
    return rank_of(key_of(logit_at(r->a, r->c, column)), column);
}

FUNCTION int end_of(const row* r, int block)
{
    return (int)fewer((index)(block + 1) * BLOCK, r->a.length);
}

// No token from this column on, in a block with this maximum, is earlier.
FUNCTION rank earliest_under(scalar maximum, int column)
{
    return rank_of(maximum == INFINITY ? NAN_KEY : key_of(maximum), column);
}

// A block's first token is no later.
FUNCTION rank latest_first_of(const row* r, int block)
{
    return rank_of(key_of(r->blocks[block].maximum), block * BLOCK + (BLOCK - 1));
}

FUNCTION bool reaches(const row* r, int block, rank last)
{
    return !before(last, earliest_under(r->blocks[block].maximum, block * BLOCK));
}

FUNCTION row open_row(arrays all, constants c, index number, LOCAL local_memory* shared)
{
    row r;
    r.a = at_row(all, number);
    r.c = with_row_temperature(c, r.a);
    r.shared = shared;
    r.listed = 0;
% if scratch:
    r.blocks = (summaries)all.scratch + number * block_count(all);
% else:
    r.blocks = shared->blocks;
    for (int first = 0; first < block_count(all); first += TEAMS) {
        summarize_blocks(r.blocks, first, r.a, r.c, shared->of_lane.summaries);
        SYNC();
    }
% endif
    rank top = LAST_RANK;
    for (int block = LANE; block < block_count(all); block += LANES) top = earlier(top, latest_first_of(&r, block));
    top = group_first(top, shared);
    r.maximum = logit_in(top);
    r.top_block = column_in(top) / BLOCK;
    return r;
}

FUNCTION int first_column(const row* r)
{
    if (r->listed) return column_in(r->shared->list[0]);
    rank first = LAST_RANK;
    for (int column = r->top_block * BLOCK + LANE; column < end_of(r, r->top_block); column += LANES)
        first = earlier(first, rank_at(r, column));
    return column_in(group_first(first, r->shared));
}

FUNCTION scalar log_weight(const row* r, scalar x)
{
    return ONE(below_max((real)(x), (real)(r->maximum), r->c));
}

FUNCTION scalar token_weight(const row* r, rank token)
{
    return weight_of(logit_in(token), r->maximum, r->c);
}

FUNCTION scalar block_weight(const row* r, int block)
{
    return r->blocks[block].weight * weight_of(r->blocks[block].maximum, r->maximum, r->c);
}

// Kahan's, since one lane may add up a whole row.
typedef struct {
    scalar sum, excess;
} running_sum;

FUNCTION void add_weight(running_sum* s, scalar weight)
{
    const scalar term = weight - s->excess, sum = s->sum + term;
    s->excess = (sum - s->sum) - term;
    s->sum = sum;
}

// A filter only compares a sum of weights, in which the light ones' errors do not show. A result may be that sum.
typedef enum { FOR_FILTER, FOR_RESULT } purpose;

// This lane's share of a block's tokens that stay, but for one.
FUNCTION scalar own_weight(const row* r, int block, rank cut, int skipped, const purpose use)
{
    real x[STEPS], weights = 0;
    load_block(x, r->a, r->c, block);
    if (block == column_in(cut) / BLOCK || (uint)(skipped - block * BLOCK) < BLOCK) {
        EACH_STEP(i) {
            const flag column = columns_at(block, i);
            x[i] = stays(x[i], column, cut) & (column != skipped) ? x[i] : (real)(-INFINITY);
        }
    }
    // In other blocks, the logits that equal the cut's all stay, or all go.
    const scalar least = logit_in(cut);
    const flag ties_stay = -(flag)(block <= column_in(cut) / BLOCK);
    EACH_STEP(i) {
        const real below = gap(x[i], (real)(r->maximum), r->c), scale = gap_scale(r->c);
        const real weight = use == FOR_FILTER ? exp_rough(below, scale) : exp_weight(below, scale);
        weights += (x[i] > least) | ((x[i] == least) & ties_stay) ? weight : (real)(0);
    }
    return sum_in(weights);
}

// Of the tokens that stay, but for one.
FUNCTION scalar weight_until(const row* r, rank cut, int skipped, const purpose use)
{
    running_sum own = {0, 0};
    if (r->listed) {
        for (int i = LANE; i < r->listed; i += LANES) {
            const rank token = r->shared->list[i];
            if (!before(cut, token) && column_in(token) != skipped) add_weight(&own, token_weight(r, token));
        }
    } else {
        <%each:blocks last="cut">add_weight(&own, own_weight(r, block, cut, skipped, use));</%each:blocks>
    }
    return group_sum(own.sum, r->shared);
}

// Of the whole blocks that reach the cut, but for one token. It reads no other block than that token's.
FUNCTION scalar weight_of_blocks_until(const row* r, rank cut, int skipped)
{
    running_sum own = {0, 0};
    const int split = skipped == NO_COLUMN ? -1 : skipped / BLOCK;
    for (int block = LANE; block < block_count(r->a); block += LANES)
        if (block != split && reaches(r, block, cut)) add_weight(&own, block_weight(r, block));
    if (split >= 0 && TEAM == 0) add_weight(&own, own_weight(r, split, LAST_FINITE, skipped, FOR_RESULT));
    return group_sum(own.sum, r->shared);
}

// The first token's weight of 1 would swamp tiny ones, so it is kept out of the sum.
FUNCTION scalar log_of_weight_until(const row* r, rank cut)
{
    const int first = first_column(r);
    return log1p(before(cut, LAST_FINITE) ? weight_until(r, cut, first, FOR_RESULT) : weight_of_blocks_until(r, cut, first));
}
