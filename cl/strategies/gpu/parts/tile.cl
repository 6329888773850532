## A tile is VALUES elements that are worked on at once. They belong to DEPTH rows, which take turns.
## Runs the caller's body on each value `i` of row `r`. Intel's GPU compiler leaves some of these loops rolled, and
## then keeps the tile in memory.
<%def name="each_value()">\
% if target.ptx:
    UNROLL for (int i = r; i < VALUES; i += DEPTH) {${caller.body()}}
% else:
<% values = geometry.scalars + (0 if geometry.strategy == "slabs" else geometry.packs * geometry.width) %>\
    {
        STATIC_ASSERT(every_value_is_here, VALUES == ${values});
    }
% for first in range(0, values, geometry.depth):
    {
        const int i = ${first} + r;${caller.body()}}
% endfor
% endif
</%def>\
typedef struct {
    element at[VALUES];
    real term[VALUES];
} tile;

// Few tiles hold their row's label. So a tile's elements do not say whether they are it, and a tile that holds it takes a branch.
FUNCTION element as_label(element e, bool is_label)
{
% if label_values:
    e.at_label = is_label;
% endif
    return e;
}

// The statistic of the tile's row `r`, against that row's own maximum. Leaves the terms in the tile.
// `label` is which of the tile's values is that row's label, or else negative.
FUNCTION statistic fold_tile(tile* t, const int r, int label, constants c)
{
    real maximum = LOWEST;
    UNROLL for (int i = r; i < VALUES; i += DEPTH) maximum = larger(maximum, max_candidate(t->at[i]));

    statistic total = empty_statistic(maximum), run = total;
% if label_values:
    if (label >= 0) {
    <%self:each_value>
        run = fold_label(run, as_label(t->at[i], i == label));
    </%self:each_value>
    }
% endif
    <%self:each_value>
        t->term[i] = term_of(t->at[i], maximum, c);
        run = fold(run, t->at[i], t->term[i], c);
        if ((i / DEPTH + 1) % RUN_LENGTH == 0 || i + DEPTH >= VALUES) {
            total = i / DEPTH < RUN_LENGTH ? run : add(total, run);
            run = empty_statistic(maximum);
        }
    </%self:each_value>
    return total;
}
