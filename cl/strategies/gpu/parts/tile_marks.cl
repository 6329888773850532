## Where a lane's values lie beside their rows' marks. Along a row the span ends at the limit, and there is
## little to do.
% if marked and geometry.across:
FUNCTION bool is_within(row_span row, index number, const int piece, const int r)
{
    return is_among(piece, VALUES / DEPTH, row.marked[r].limit, number);
}

FUNCTION bool reads_pack(row_span row, index number, const int p)
{
    bool wanted = false;
    EACH_ROW(r) wanted |= is_within(row, number, p, r);
    return wanted;
}

#define reads_single(row, number, i) is_within(row, number, i, 0)
% else:
#define reads_pack has_pack
#define reads_single has_single
% endif
% if marked:

FUNCTION void mark_tile(element* at, row_span row, index number)
{
    UNROLL for (int i = 0; i < VALUES; i++) {
% if geometry.across:
        const bool within = is_within(row, number, i / DEPTH, i % DEPTH);
% elif operation.smoothed:
        const bool within = i < PACKS * WIDTH ? has_pack(row, number, i / WIDTH) : has_single(row, number, i - PACKS * WIDTH);
% else:
        const bool within = true;  // The others are padding, and are not stored.
% endif
        at[i] = with_marks(at[i], within, false);
    }
}
% endif

// Which of the lane's values in a tile is the label of its row `r`, or else -1.
FUNCTION int label_in_tile(row_span row, index number, const int r)
{
% if label_values:
    const index label = row.marked[r].label, in_packs = row.packs * PACK_COLUMNS;
    const bool packed = PACKS && (!SINGLES || (u64)(label - row.head) < in_packs);
    const u64 piece = packed ? (u64)(label - row.head) / PACK_COLUMNS : label < row.head ? label : label - in_packs;
    const u64 turn = piece / LANES;

    const int value = packed ? (int)(turn % ${geometry.packs or 1}) * WIDTH + (int)((u64)(label - row.head) % PACK_COLUMNS) + r
                             : PACKS * WIDTH + (int)(turn % ${geometry.singles or 1});
    const index tile_number = packed ? turn / ${geometry.packs or 1} : turn / ${geometry.singles or 1};
    const bool own = (u64)label < row.length && piece % LANES == LANE;
    return number == (own ? tile_number : -1) ? value : -1;
% else:
    return -1;
% endif
}
