## A tile is VALUES elements that are worked on at once. They belong to DEPTH rows, which take turns.
typedef struct {
    element at[VALUES];
    real term[VALUES];
} tile;

// The statistic of the tile's row `r`, against that row's own peak. Leaves the terms in the tile.
FUNCTION statistic fold_tile(tile* t, const int r, constants c)
{
    real peak = LOWEST;
    UNROLL for (int i = r; i < VALUES; i += DEPTH) peak = larger(peak, peak_candidate(t->at[i]));

    statistic total = empty_statistic(peak), run = total;
    UNROLL for (int i = r; i < VALUES; i += DEPTH) {
        t->term[i] = term_of(t->at[i], peak, c);
        run = fold(run, t->at[i], t->term[i]);
        if ((i / DEPTH + 1) % RUN_LENGTH == 0 || i + DEPTH >= VALUES) {
            total = i / DEPTH < RUN_LENGTH ? run : add(total, run);
            run = empty_statistic(peak);
        }
    }
    return total;
}
