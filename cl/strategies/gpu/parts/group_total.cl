## Adds up the totals of a group's work-items.
<%include file="/strategies/parts/total.cl"/>

typedef struct {
    total of_item[${geometry.group_size}];
} local_memory;

// One group's is the result. Several leave theirs in scratch memory, for another launch to add up.
FUNCTION void write_total(total own, arrays all, constants c, LOCAL local_memory* shared)
{
    for (uint items = ${geometry.group_size // 2}; items > 0; items /= 2) {
        if (LOCAL_ID < 2 * items) shared->of_item[LOCAL_ID] = own;
        BARRIER();
        if (LOCAL_ID < items) own = add_totals(own, shared->of_item[LOCAL_ID + items]);
    }
    if (LOCAL_ID > 0) return;
% if scratch and geometry.strategy != "total":
    ((GLOBAL total*)all.scratch)[GROUP_ID] = own;
% else:
    *all.${row_outputs[0].name} = ENCODE_${row_outputs[0].name}(scaled_total(own, c));
% endif
}
