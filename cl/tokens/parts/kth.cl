## Finds the kth token in rank. A bound that few more than k tokens are before saves most of the search.

// The row is dealt out to strands, block by block or token by token. The kth of their first tokens is such a bound.
FUNCTION rank bound_for(const row* r, int k)
{
    if (k == 1) return latest_first_of(r, r->top_block);
    const bool by_blocks = block_count(r->a) > (index)k + k / 4;
    const int dealt = by_blocks ? block_count(r->a) : (int)r->a.length;
    int strands = (int)fewer(more(2 * (index)k, LANES / 4), min(dealt, CAPACITY)), place = k - 1;
    if (r->a.length <= 2 * strands) return LAST_RANK;

    // Where k is too large for that, a sample gives a guess, with some deviations to spare.
    const bool guesses = k > strands;
    if (guesses) place = (int)fewer((index)k * strands / r->a.length * 5 / 4 + 12, strands - 1);
    for (int strand = LANE; strand < strands; strand += LANES) {
        rank first = LAST_RANK;
        if (guesses) first = rank_at(r, (int)(strand * r->a.length / strands));
        else if (by_blocks) for (int i = strand; i < dealt; i += strands) first = earlier(first, latest_first_of(r, i));
        else for (index i = strand; i < dealt; i += strands) first = earlier(first, rank_at(r, (int)i));
        r->shared->list[strand] = first;
    }
    SYNC();
    sort_list(r->shared, strands);
    return r->shared->list[place];
}

// It gives `last` if there are fewer than k tokens until there.
FUNCTION rank kth_in_rank(row* r, int k, rank last)
{
    // A good bound, moved one column further, lies after the kth. So a cut at it means that it was a bad guess.
    rank bound = bound_for(r, k);
    while (true) {
        bound = earlier(rank_of(key_in(bound), (int)fewer((index)column_in(bound) + 1, LAST_COLUMN)), last);
        const rank cut = cut_at(r, k, BY_COUNT, bound);
        if (before(cut, bound)) {
            if (r->listed || k >= CAPACITY) return cut;
            bound = cut;  // That leaves k + 1 tokens at most, so the next pass lists them and saves several later.
        } else {
            if (!before(bound, last)) return cut;
            bound = last;
        }
        r->listed = 0;
    }
}
