## A tile is VALUES elements that are worked on at once. They belong to DEPTH rows, which take turns.
## Runs the caller's body on each value `i` of row `r`. Intel's GPU compiler leaves some of these loops rolled, and
## then keeps the tile in memory. So does NVIDIA's OpenCL with those that choose.
<%def name="each_value(chooses=False)">\
% if target.ptx and not chooses:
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
% if label_values:
    element label[DEPTH];  // The elements do not say whether they are their row's label, so it is picked out.
    real label_term[DEPTH];
% endif
} tile;

% if label_values:
// Its operands are values, and so no compiler can choose between their addresses, which would put the tile in memory.
FUNCTION real either(bool is_first, real first, real second)
{
    return is_first ? first : second;
}

% endif
// `label` is which of the tile's values is the label of its row `r`, or else negative. In long rows few tiles hold it.
FUNCTION void pick_label(tile* t, const int r, int label, peak maximum, constants c)
{
% if label_values:
    element e = t->at[r];
    real term = 0;
    if (label >= 0) {
        <%self:each_value chooses="True">
% for field in [each.name for each in element_inputs] + ["extra_target"] + ["target"] * operation.smoothed + ["slope"] * operation.has_slopes:
            e.${field} = either(i == label, t->at[i].${field}, e.${field});
% endfor
        </%self:each_value>
        term = term_of(e, maximum, c);
    }
    e.within = e.at_label = true;
    t->label[r] = e;
    t->label_term[r] = term;
% endif
}

// The statistic of the tile's row `r`, against that row's own maximum or a higher one. Leaves the terms in the tile.
FUNCTION statistic fold_tile(tile* t, const int r, int label, peak maximum, constants c)
{
    UNROLL for (int i = r; i < VALUES; i += DEPTH) maximum = higher(maximum, max_candidate(t->at[i]));

    statistic total = empty_statistic(maximum), run = total;
    pick_label(t, r, label, maximum, c);
% if label_values:
    if (label >= 0) run = fold_label(run, t->label[r]);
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

// The same, merged with what has been gathered so far. Only that needs a new maximum.
FUNCTION statistic gather_tile(statistic so_far, tile* t, const int r, int label, constants c)
{
    const statistic s = fold_tile(t, r, label, so_far.maximum, c);
    return add(rebase(so_far, s.maximum, c), s);
}
% if not out.per_row:

// From the terms and the label that the tile holds.
FUNCTION void make_results(real* results, const tile* t, const int r, int label, summary s, constants c)
{
    UNROLL for (int i = r; i < VALUES; i += DEPTH) results[i] = result(t->at[i], t->term[i], s, c);
% if label_values:
    if (label >= 0) {
        const real of_label = result(t->label[r], t->label_term[r], s, c);
        <%self:each_value chooses="True">results[i] = either(i == label, of_label, results[i]);</%self:each_value>
    }
% endif
}
% endif
