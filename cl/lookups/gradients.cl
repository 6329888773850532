## Writes the gradient at the places that pulls.cl has noted, over what the whole row got.
<%include file="parts/entries.cl"/>

FUNCTION real gradient_at(real x, real pull, constants c)
{
    const real below = below_max(x, c.top, c), logprob = below - c.log_sum, p = exp(logprob);
    // Where p is near 1 the pull nearly cancels, and a tiny gradient must survive.
    real dx = p > 0.5f ? (pull - c.total) - c.total * expm1(logprob) : pull - c.total * p;
% if operation.has("dentropy"):
    dx += p * (-larger(below, LOWEST) - c.mean_depth) * c.dentropy;
% endif
    return over_temperature(dx, c);
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    EACH_UNIT(unit, all.rows * all.columns_count) {
        const arrays row = at_row(all, unit / all.columns_count);
        const index k = unit % all.columns_count, column = *ENTRY(row, columns, k);
        if (column < 0) continue;
        const real dx = gradient_at(*ENTRY(row, picked, k), *ENTRY(row, pulls, k), with_row_inputs(c, row));
        WRITE_out(row.out + out_column(row, column), dx * (scalar)*ENTRY(row, slopes, k) + (scalar)*ENTRY(row, earlier, k));
    }
}
