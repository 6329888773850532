## From tiles to their statistics, and from a row's statistic to its results.
<%include file="tile.cl"/>

FUNCTION void find_terms(tile* t, real peak, constants c)
{
    UNROLL for (int i = 0; i < VALUES; i++) t->term[i] = term_of(t->at[i], peak, c);
}

// The statistic of a tile, against the tile's own peak. Leaves the terms in the tile.
FUNCTION statistic fold_tile(tile* t, constants c)
{
    real peak = LOWEST;
    UNROLL for (int i = 0; i < VALUES; i++) peak = larger(peak, peak_candidate(t->at[i]));
    find_terms(t, peak, c);

    statistic total = empty_statistic(peak), run = total;
    UNROLL for (int i = 0; i < VALUES; i++) {
        run = fold(run, t->at[i], t->term[i]);
        if ((i + 1) % RUN_LENGTH == 0 || i == VALUES - 1) {
            total = add(total, run);
            run = empty_statistic(peak);
        }
    }
    return total;
}

// At least one, so that an empty row has a statistic too.
FUNCTION index tile_count(index length)
{
    return more(length - 1, 0) / (LANES * (PACKS ? PACKS * WIDTH : SINGLES)) + 1;
}

FUNCTION void write_summary(row_span row, summary s)
{
% for name in (operand.name for operand in row_outputs):
    *row.start.${name} = ENCODE_${name}(s);
% endfor
}

% if not out.per_row:
FUNCTION void write_tile(const tile* t, row_span row, index number, summary s, constants c)
{
    real results[VALUES];
    UNROLL for (int i = 0; i < VALUES; i++) results[i] = result(t->at[i], t->term[i], s, c);
    store_tile(results, row, number);
}

// Reads the row again. Backwards, because what was read last is the likeliest to be in the cache still.
FUNCTION void write_row(row_span row, statistic whole, constants c)
{
    const summary s = summarize(whole, 1, c);
    for (index number = tile_count(row.start.length) - 1; number >= 0; number--) {
        tile t;
        load_tile(&t, row, number);
        find_terms(&t, whole.peak, c);
        write_tile(&t, row, number, s, c);
    }
}
% endif
