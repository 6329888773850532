## The logits that `sample` draws from, over the temperature, and -inf for the rest.
<%include file="/tokens/parts/filters.cl"/>

FUNCTION void choose(row* r)
{
    const filters f = filters_of(r);
    const bool is_bad = !f.are_good || r->maximum == INFINITY;
    rank cut = LAST_FINITE;
    if (!is_bad && r->maximum > -INFINITY) cut = cut_of(r, f);
    GLOBAL_SYNC();  // `out` may be the logits.

    for (int block = TEAM; block < block_count(r->a); block += TEAMS) {
        real x[STEPS];
        load_block(x, r->a, r->c, block);
        EACH_STEP(i) {
            const real kept = f.is_cold ? (real)(0) : as_logit(x[i], r->c);
            x[i] = is_bad ? (real)(NAN) : stays(x[i], columns_at(block, i), cut) ? kept : (real)(-INFINITY);
        }
        store_block(r->a, block, x);
    }
}
