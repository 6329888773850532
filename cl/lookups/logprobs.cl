## Each token's log-probability, from its logit and its row's summary.
<%include file="parts/tokens.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    EACH_UNIT(unit, all.rows * all.ids_count) {
        const arrays row = at_row(all, unit / all.ids_count);
        const index k = unit % all.ids_count;
        c = with_row_inputs(c, row);
        const token t = token_at(row, k, c);
        const scalar logprob = ONE(below_max(t.e.x, c.top, c) - c.log_sum);
        WRITE_out(ENTRY(row, out, k), t.is_kept ? logprob : t.is_here ? -INFINITY : t.is_bad ? NAN : 0);
    }
}
