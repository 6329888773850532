## Where a lane's values lie beside their rows' bounds. Where the span ends at the valid length, there is little to do.
% if operation.shortens_rows and geometry.across:
FUNCTION bool is_within(row_span row, row_index number, const int access, const int r)
{
% if operation.windowed:
    if (is_among(access, VALUES / DEPTH, row.bounds[r].valid_begin, number)) return false;
% endif
    return is_among(access, VALUES / DEPTH, row.bounds[r].valid_length, number);
}

FUNCTION bool reads_pack(row_span row, row_index number, const int p)
{
    bool wanted = false;
    EACH_ROW(r) wanted |= is_within(row, number, p, r);
    return wanted;
}

#define reads_scalar(row, number, i) is_within(row, number, i, 0)
% else:
#define reads_pack has_pack
#define reads_scalar has_scalar
% endif
% if bounded:

FUNCTION void position_tile(element* at, row_span row, row_index number)
{
    UNROLL for (int i = 0; i < VALUES; i++) {
% if operation.shortens_rows and geometry.across:
        const bool within = is_within(row, number, i / DEPTH, i % DEPTH);
% else:
        // Padding is not stored, and matters only to smoothing.
        bool within = ${"true" if geometry.cuts_rows else "row.bounds[i % DEPTH].valid_length > 0"};
% if operation.smoothed:
        within &= i < PACKS * WIDTH ? has_pack(row, number, i / WIDTH) : has_scalar(row, number, i - PACKS * WIDTH);
% endif
% endif
        at[i] = with_position(at[i], within, false);
    }
}
% endif

// Which of the lane's values in a tile is the label of its row `r`, or else -1.
FUNCTION int label_in_tile(row_span row, row_index number, const int r)
{
% if label_values:
    const index label = row.bounds[r].label_index, in_packs = row.packs * PACK_COLUMNS;
    const bool packed = PACKS && (!SCALARS || (u64)(label - row.head) < in_packs);
    const u64 access = packed ? (u64)(label - row.head) / PACK_COLUMNS : label < row.head ? label : label - in_packs;
    const u64 turn = access / LANES;

    const int value = packed ? (int)(turn % ${geometry.packs or 1}) * WIDTH + (int)((u64)(label - row.head) % PACK_COLUMNS) + r
                             : PACKS * WIDTH + (int)(turn % ${geometry.scalars or 1});
    const index tile_number = packed ? turn / ${geometry.packs or 1} : turn / ${geometry.scalars or 1};
    const bool own = (u64)label < row.bounds[r].valid_length && row.length > 0 && access % LANES == LANE;
    return number == (own ? tile_number : -1) ? value : -1;
% else:
    return -1;
% endif
}
