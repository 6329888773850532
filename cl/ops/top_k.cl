## The k first tokens, in order. Where they are not listed in local memory, they are sorted in `indices` itself.
<%namespace name="each" file="/tokens/parts/loops.cl"/>\
// In the order of _ops/tokens/top_k.py's list.
enum { LOGITS, LOG_SOFTMAX, SOFTMAX, RENORMALIZED };

#define PLACE(r, i) (r)->a.indices[(i) * (r)->a.indices_stride]

// A place has room for a whole rank, unless its key has 64 bits.
FUNCTION void put_rank(const row* r, index i, rank token)
{
    PLACE(r, i) = ${"column_in(token)" if scalar == "double" else "token"};
}

FUNCTION rank rank_in_place(const row* r, index i)
{
    return ${"rank_at(r, (int)PLACE(r, i))" if scalar == "double" else "PLACE(r, i)"};
}

FUNCTION void sort_in_place(const row* r, uint k, rank cut)
{
    if (LANE == 0) r->shared->count = 0;
    SYNC();
    <%each:tokens first="FIRST_RANK" last="cut">put_rank(r, next_slot(r->shared), token);</%each:tokens>
    GLOBAL_SYNC();
    <%each:sorting_network count="k" barrier="GLOBAL_SYNC">
        const rank a = rank_in_place(r, upper), b = rank_in_place(r, lower);
        put_rank(r, upper, earlier(a, b));
        put_rank(r, lower, later(a, b));
    </%each:sorting_network>
}

FUNCTION rank in_order(const row* r, index i)
{
% if geometry.may_overflow:
    if (!r->listed) return rank_in_place(r, i);
% endif
    return r->shared->list[i];
}

FUNCTION void choose(row* r)
{
    const int k = (int)r->a.out_count, form = (int)OPTION(form);
    const rank cut = kth_in_rank(r, k, LAST_RANK);
% if geometry.may_overflow:
    if (!r->listed) sort_in_place(r, k, cut);
% endif

    scalar rest = 0;  // The weight of all but the first.
    if (form == RENORMALIZED) {
        running_sum own = {0, 0};
        for (index i = 1 + LANE; i < k; i += LANES) add_weight(&own, token_weight(r, in_order(r, i)));
        rest = group_sum(own.sum, r->shared);
    } else if (form != LOGITS) {
        rest = weight_of_blocks_until(r, LAST_FINITE, column_in(in_order(r, 0)));
    }
    GLOBAL_SYNC();  // The ranks in `indices` are about to become columns.

    const scalar log_sum = r->maximum < INFINITY ? log1p(rest) : NAN, sum = r->maximum < INFINITY ? 1 + rest : NAN;
    for (index i = LANE; i < k; i += LANES) {
        const rank token = in_order(r, i);
        const scalar x = logit_in(token);
        scalar value = form == LOGITS        ? ONE(as_logit((real)(x), r->c))
                     : form == LOG_SOFTMAX ? log_weight(r, x) - log_sum
                                           : token_weight(r, token) / sum;
        if (x == -INFINITY) value = form == LOGITS || form == LOG_SOFTMAX ? x : 0;
% if "temperature" in named:
        if (!(OPTION(temperature) > 0 && OPTION(temperature) < INFINITY)) value = NAN;
% endif
        WRITE_out(r->a.out + i * r->a.out_stride, value);
        PLACE(r, i) = column_in(token);
    }
}
