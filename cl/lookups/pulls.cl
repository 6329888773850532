## Before a gradient is written, perhaps over the logits, this notes what its tokens' places will need. A token that is
## listed several times gets one pull, the sum of its gradients, at its first entry; other entries get the column -1.
## A hash table in scratch memory finds that entry, and one work-item takes a whole row, so that sums repeat.
<%include file="parts/tokens.cl"/>

// The slot that holds the first entry for this column, or else -1.
FUNCTION GLOBAL int* slot_for(arrays row, index column, GLOBAL int* table, index slots)
{
    index slot = (index)(((u64)column * 0x9e3779b97f4a7c15 >> 32) * slots >> 32);
    while (table[slot] >= 0 && *ENTRY(row, columns, table[slot]) != column) slot = slot + 1 < slots ? slot + 1 : 0;
    return table + slot;
}

FUNCTION void note_pulls(arrays row, GLOBAL int* table, index slots, constants c)
{
    for (index slot = 0; slot < slots; slot++) table[slot] = -1;
    scalar total = 0, lost = 0;
    for (index k = 0; k < row.ids_count; k++) {
        const token t = token_at(row, k, c);
        const scalar given = READ_dlogprobs(ENTRY(row, dlogprobs, k));
        const scalar pull = t.is_kept ? given : t.is_bad && given != 0 ? NAN : 0;

        // Knuth's two-sum, which finds the rounding error exactly.
        const scalar sum = total + pull, taken = sum - total;
        lost += (total - (sum - taken)) + (pull - taken);
        total = sum;

        *ENTRY(row, columns, k) = -1;
        if (!t.is_kept || pull == 0) continue;
        GLOBAL int* first = slot_for(row, t.column, table, slots);
        if (*first >= 0) {
            *ENTRY(row, pulls, *first) += pull;
            continue;
        }
        *first = (int)k;
        *ENTRY(row, columns, k) = t.column;
        *ENTRY(row, pulls, k) = pull;
        *ENTRY(row, picked, k) = ONE(t.e.x);
        *ENTRY(row, slopes, k) = ${"ONE(t.e.slope)" if operation.has_slopes else 1};
        *ENTRY(row, earlier, k) = ${"ONE(t.e.before)" if "before" in named else 0};
    }
    *row.out = lost == lost ? total + lost : total;
}

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    const index slots = ${planned.SLOTS_PER_ENTRY} * all.ids_count;
    EACH_UNIT(number, all.rows) note_pulls(at_row(all, number), (GLOBAL int*)all.scratch + number * slots, slots, c);
}
