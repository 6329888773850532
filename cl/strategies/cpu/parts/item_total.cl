## Adds up the totals in the components of a work-item's vectors.
<%include file="/strategies/parts/total.cl"/>

// Every component of the result holds the whole.
FUNCTION total over_components(total t)
{
    union { total whole; scalar at[2][WAYS][WIDTH]; } parts = {t};
    total sum = total_of(0);
    for (int i = 0; i < WIDTH; i++) {
        total one;
        UNROLL for (int way = 0; way < WAYS; way++) {
            one.rounded[way] = parts.at[0][way][i];
            one.lost[way] = parts.at[1][way][i];
        }
        sum = add_totals(sum, one);
    }
    return sum;
}

// One work-item's is the result. Several leave theirs in scratch memory, for another launch to add up.
FUNCTION void write_total(total own, arrays all, constants c)
{
% if scratch and geometry.strategy != "total":
    ((GLOBAL total*)all.scratch)[GROUP_ID] = own;
% else:
    store_${row_outputs[0].name}(open_row_tile(all, 0), 0, 1, scaled_total(over_components(own), c));
% endif
}
