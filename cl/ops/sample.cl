## Draws a token from what the filters keep.
##
## Over a flat row, finding top-p's cut takes several passes, and a race among all that stay takes another. So unless
## top-k or a small top-p keeps little, some tokens are first drawn from the whole row, and the first that stays is taken.
<%namespace name="each" file="/tokens/parts/loops.cl"/>\
<%include file="/tokens/parts/filters.cl"/>
<%include file="/tokens/parts/races.cl"/>

// Race 0 is among the tokens that stay. Each attempt has two more: among blocks, and within the winner.
FUNCTION rank draw_until(const row* r, rank cut, u64 seed)
{
    const u64 race = noise(seed, 0);
    entrant leader = NO_ENTRANT;
    if (r->listed) {
        for (int i = LANE; i < r->listed; i += LANES) {
            const rank token = r->shared->list[i];
            if (!before(cut, token)) leader = raced(leader, token, token_weight(r, token), race);
        }
    } else {
        <%each:tokens first="FIRST_RANK" last="cut">leader = raced(leader, token, token_weight(r, token), race);</%each:tokens>
    }
    return group_winner(leader, r->shared).who;
}

FUNCTION rank draw_from_all(const row* r, u64 seed, int attempt)
{
    const u64 among_blocks = noise(seed, 2 * attempt + 1), within_block = noise(seed, 2 * attempt + 2);
    entrant leader = NO_ENTRANT;
    for (int block = LANE; block < block_count(r->a); block += LANES)
        leader = raced(leader, rank_of(0, block), block_weight(r, block), among_blocks);
    const int block = column_in(group_winner(leader, r->shared).who);

    leader = NO_ENTRANT;
    for (int column = block * BLOCK + LANE; column < end_of(r, block); column += LANES) {
        const rank token = rank_at(r, column);
        leader = raced(leader, token, weight_of(logit_in(token), r->blocks[block].maximum, r->c), within_block);
    }
    return group_winner(leader, r->shared).who;
}

// It gives LAST_RANK if every attempt fails.
FUNCTION rank draw_by_rejection(const row* r, filters f, u64 seed)
{
    const scalar limit = f.top_p < 1 ? f.top_p * weight_of_blocks_until(r, LAST_FINITE, NO_COLUMN) : 0;
    rank rejected = LAST_RANK;
    for (int attempt = 0, too_light = 0; attempt < ${draws.ATTEMPTS} && too_light < ${draws.TOO_LIGHT}; attempt++) {
        const rank token = draw_from_all(r, seed, attempt);
        const bool is_too_light = f.min_p > 0 && log_weight(r, logit_in(token)) < log(f.min_p);
        too_light += is_too_light;
        if (is_too_light || !before(token, rejected)) continue;
        if (f.top_p == 1) return token;
        // The summaries bound the weight before it, which is enough for most draws from a peaked row.
        if (weight_of_blocks_until(r, token, NO_COLUMN) < limit) return token;
        if (weight_until(r, token, column_in(token), FOR_FILTER) < limit) return token;
        rejected = token;
    }
    return LAST_RANK;
}

FUNCTION void choose(row* r)
{
    const filters f = filters_of(r);
    rank token = LAST_RANK, cut = LAST_FINITE;
    scalar logprob = NAN;
    if (f.are_good && fabs(r->maximum) < INFINITY) {
        const u64 seed = noise(noise(noise(0, OPTION(seed)), OPTION(step)), r->a.sharer);
        const bool needs_cut = ${"OPTION(is_filtered)" if "logprob" in named else "false"};
        if (!f.top_k && f.top_p >= ${draws.LEAST_P_FOR_ATTEMPTS}f) token = draw_by_rejection(r, f, seed);
        const bool is_drawn = before(token, LAST_RANK);
        if (!is_drawn || needs_cut) cut = cut_of(r, f);
        if (!is_drawn) token = draw_until(r, cut, seed);
% if "logprob" in named:
        if (!needs_cut) cut = LAST_FINITE;
        logprob = log_weight(r, logit_in(token)) - log_of_weight_until(r, cut);
% endif
    }
    if (LANE == 0) {
        *r->a.out = before(token, LAST_RANK) ? column_in(token) : -1;
% if "logprob" in named:
        WRITE_logprob(r->a.logprob, logprob);
% endif
    }
}
