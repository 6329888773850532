## Where a lane's values lie beside their rows' marks. Each mark becomes one distance from the lane's first value,
## so that testing a value is comparing that with a constant.
% if marked:
FUNCTION int nearby(index distance)
{
    return (int)fewer(more(distance, -1), 1 << 30);
}

// The columns from the lane's first pack in a tile to `column`, which must be no further than the packs' end.
FUNCTION int from_packs(row_span row, index number, index column)
{
    return nearby(column - row.head - number * PACKS * LANES * PACK_COLUMNS) - LANE * PACK_COLUMNS;
}

// From single `i`, less the constant i * LANES.
FUNCTION int from_single(row_span row, index number, const int i, index column)
{
    const index first = number * SINGLES * LANES;
    const bool after_packs = PACKS && first + LANE + i * LANES >= row.head;
    return nearby(column - first - (after_packs ? row.packs * WIDTH : 0)) - LANE;
}

FUNCTION int limit_in_packs(row_span row, index number, const int r)
{
    return from_packs(row, number, fewer(row.marked[r].limit, row.head + row.packs * PACK_COLUMNS));
}

FUNCTION bool reads_pack(row_span row, index number, const int p)
{
    bool wanted = false;
    EACH_ROW(r) wanted |= p * LANES * PACK_COLUMNS < limit_in_packs(row, number, r);
    return wanted;
}

FUNCTION bool reads_single(row_span row, index number, const int i)
{
    return i * LANES < from_single(row, number, i, row.marked[0].limit);
}

FUNCTION void mark_tile(element* at, row_span row, index number)
{
    EACH_ROW(r) {
        const marks m = row.marked[r];
        const int limit = limit_in_packs(row, number, r);
        const int label = m.label < row.head + row.packs * PACK_COLUMNS ? from_packs(row, number, m.label) : -1;
        UNROLL for (int i = r; i < PACKS * WIDTH; i += DEPTH) {
            const int pack = i / WIDTH * LANES * PACK_COLUMNS, column = pack + i % WIDTH / DEPTH;
            at[i] = with_marks(at[i], (LIMITS_ARE_ENDS ? pack : column) < limit, column == label);
        }
    }
    UNROLL for (int i = 0; i < SINGLES; i++) {
        const bool within = reads_single(row, number, i);
        const bool at_label = within && i * LANES == from_single(row, number, i, row.marked[0].label);
        at[PACKS * WIDTH + i] = with_marks(at[PACKS * WIDTH + i], within, at_label);
    }
}
% else:
#define reads_pack has_pack
#define reads_single has_single
% endif
